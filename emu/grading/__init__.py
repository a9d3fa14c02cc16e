"""What the pytest plug-in needs to judge scenarios, and to grade a folder of submissions."""
