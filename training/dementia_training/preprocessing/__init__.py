"""From a cohort's columns to what a learner sees. Each step is fitted on training rows alone."""
