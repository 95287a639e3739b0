"""R's e1071 package."""
