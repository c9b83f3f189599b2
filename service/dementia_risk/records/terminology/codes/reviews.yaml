# Reviews and care plans for dementia or impairment. signs.yaml names the sources.
# UK practices file them as services and as problems, so both sets hold them.

dementia_care:
  source: &source A CPRD dementia list; OpenSAFELY's cognitive impairment list; NHS DEMCP_COD
  codes: &reviews
    snomed:
      249181000000100 248711000000102 938551000000108 736371006 956841000000106 959361000000105 1095121000000102
      386257007 719787003 700214004 1047041000000108 1050691000000108 1052381000000103
    read: 6AB.. 66h.. 8BM02 8CMZ. 8CMe0 8CSA. 8BPa. 9Ou.. 6AQ.. Xaeta

memory_complaint:
  source: *source
  codes: *reviews
