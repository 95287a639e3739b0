import pytest

pytest.register_assert_rewrite("tests.reference.cases")
