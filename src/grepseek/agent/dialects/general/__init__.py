"""The dialect of a general model, which has not been trained to search and is given every help."""
