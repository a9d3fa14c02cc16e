"""What the pytest plug-in needs to grade a folder of submissions."""
