"""Tables, which a page does not mark, from where its words stand."""
