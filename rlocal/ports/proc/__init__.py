"""R's pROC package."""
