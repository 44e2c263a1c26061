"""The code that rowmill is measured against, written as a careful user would."""
