"""rowmill"""
