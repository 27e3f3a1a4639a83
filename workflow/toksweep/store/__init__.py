"""Read and write a sweep's folder: the path of each file, and the dataclass that it holds."""
