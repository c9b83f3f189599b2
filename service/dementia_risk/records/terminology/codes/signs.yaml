# More codes of dementia, its signs and its care, added to the sets of conditions.yaml and circumstances.yaml.
# Each was seen with its term in one of these, from which a language model chose:
# - OpenSAFELY's list symptoms-cognitive-impairment, with the Read codes that the Greater Manchester Care Record
#   gives it (UoM-Data-Science-Platforms/gm-sde, fe017eb), and that record's dementia list;
# - the CPRD Aurum dementia lists of Protocols-For-Research/CPRD-codes-CVD-infection-risk (7b737d7);
# - the QOF dementia rules, and the eCQM value sets.

dementia:
  source: Greater Manchester Care Record; a CPRD dementia list; QOF
  codes:
    snomed: 161465002
    read: 1461. E02y1 F118. F21y2

memory_complaint:
  source: OpenSAFELY's cognitive impairment list; Greater Manchester Care Record
  codes:
    snomed:
      888271000000101 888281000000104 888291000000102 888311000000101 702955000 702956004 709073001 836301008
      192071009 225037001 225038006 247588002 247592009 247595006 247607004 247664009 42176003 88822006 51921000
      130988005 280994000 431432003 33254005 407630006 407631005 407632003 407633008 407634002 407635001
    read:
      1B1A. -1B1A0 1S23. 28E.. 28G.. 3AE1. 3AE2. 3AE3. 3AE4. 3AE5. 3AE6. 9OlB. E2A10 Eu057 F112. R00z0 Ryu50 Ryu51
      Ua189 Ua196 Ua197 X00RS X75xC X75xG X75xH X75xU X75xV X75xY XE1bq XaJBS XaJBT XaJBU XaJBV XaJBW XaJBX Xaagi
      Xaagj Xaagk

delirium:
  source: OpenSAFELY's cognitive impairment list; Greater Manchester Care Record; eCQM value sets
  codes:
    snomed:
      19657006 39538002 62476001 62766000 72440003 40917007 162702000 163608000 281793005 286933003 191492000
      191502008 191504009 191507002 404906000 724746000 771418002
    read: 2232. =284.. 2841. 2842. Eu040 R009. R00zX XM1Ad Xa00t Xa00u Xa089 Xa1sZ XaINE
