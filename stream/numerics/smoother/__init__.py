"""Smoothing: every skill at every time, given earlier and later results alike.

A result makes one or more scalar observations, each of a sum over blocks (teams, a pair, the league).
A block's share in an observation is a site, and a block's sites in time order are its chain. An iteration
weighs each observation, turns that into Gaussian pseudo-observations at its sites, and smooths each chain.
"""
