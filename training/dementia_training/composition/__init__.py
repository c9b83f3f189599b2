"""Risk composed from population rates by age and sex, and from how much a test score moves them.

No open cohort has age, a cognitive test and deaths together. As in the Gail model (J Natl Cancer Inst
1989;81:1879), the level of risk comes from published rates, and a cohort supplies only hazard ratios.
"""
