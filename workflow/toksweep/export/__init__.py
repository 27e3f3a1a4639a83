"""Hand a winner over as a folder that loads without toksweep."""
