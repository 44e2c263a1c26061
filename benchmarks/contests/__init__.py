"""Each contest times rowmill and a peer on one input, once their rows are checked equal."""
