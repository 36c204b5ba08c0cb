"""Tables in the formats that people keep them in, and the roles of their columns."""
