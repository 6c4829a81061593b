"""Learned navigation: recurrent PPO, and the navigators that it trains."""
