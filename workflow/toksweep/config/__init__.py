"""A sweep's settings: their shape (`schema`), and how they are read and checked (`load`)."""
