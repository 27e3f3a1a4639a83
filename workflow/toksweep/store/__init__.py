"""A sweep's folder: where each file lies, and the typed record that it holds."""
