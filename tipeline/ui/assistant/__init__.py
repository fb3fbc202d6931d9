"""The assistant: asking, confirming, and looking back."""
