"""rowmill against its peers, on the same inputs in the same run: python -m benchmarks"""
