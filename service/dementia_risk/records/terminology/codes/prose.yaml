# How notes and letters tell of a memory problem, where a problem list would name one.
# prose.py reads only the sentences that hold one of its stems, so each of these needs a stem there.

memory_complaint:
  source: Model-labelled
  terms:
    - forget(s|ting)|(has|had) forgotten
    - (cannot|can.?t|unable to|struggl\w+ to|difficulty|trouble) (remember|recall)\w*
    - repeat(s|ing) (herself|himself|themselves|(the same )?(questions?|stories))|repetitive (question|conversation)\w*
    - (gets|getting|got|became|becoming) lost (driving|walking|while|when|in|on)|(gets|getting) lost
    - (more|increasingly|very|often|gets|getting|pleasantly) (confused|muddled)
    - found wandering|wanders
    - memory (has been |seems |seems to be |is )?(getting |much |clearly |noticeably )*(worse|slipping|deteriorat\w+)

died:
  domain: service
  source: HL7's discharge dispositions; NUBC's patient status; names are model-labelled
  terms: ['^(patient )?(expired|died|deceased|dead|verstorben|overleden|decedee?)\b']
  codes:
    http://terminology.hl7.org/CodeSystem/discharge-disposition: exp
