"""Running a parser into a destination."""
