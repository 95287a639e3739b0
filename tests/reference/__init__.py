"""Reference values from R: the scripts that write them, and the code that reads them."""
