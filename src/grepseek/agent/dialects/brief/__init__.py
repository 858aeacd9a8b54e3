"""The dialect of small trained models, such as the default one, and the helps that only they get."""
