"""R's random stream, and the draws that R makes from it."""
