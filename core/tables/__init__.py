"""Reading and writing tables in the formats that users exchange."""
