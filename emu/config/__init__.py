"""The machine's settings: one module for each section, and the layers that set them."""
