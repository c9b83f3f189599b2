"""The words around a diagnosis that wording.py looks for, as alternatives of regular expressions.

They are in lower case and without accents. English comes first, then French, German, Spanish, Italian,
Portuguese, Dutch, the Nordic languages and Polish. A language model chose them.
"""

# "Dementia (mother)" is family history, but "Memory loss (wife)" may say who noticed it.
PARENTS_AND_SIBLINGS = (
    r"(grand)?(mother|father|parent)s?|mum|mom|dad|sisters?|brothers?|siblings?|aunt|uncle|"
    r"mere|pere|soeur|frere|mutter|vater|schwester|bruder|madre|padre|herman[oa]|sorella|fratello|"
    r"mae|pai|irmao?|moeder|vader|zus|broer|mor|far(?= (har|hade|havde|hadde|med)\b)|mamma|pappa|aidilla|"
    r"matk[ai]|ojciec|ojca|siostr[ay]|brata?"
)
COMPANIONS = r"family|son|daughter|spouse|wife|husband|partner|carer|caregiver"
OTHER_PEOPLE = rf"{PARENTS_AND_SIBLINGS}|{COMPANIONS}|relative"
FAMILY_HISTORY = (
    r"fam(ily|ilial)? (history|hx|h/o)|fhx?|f/h|antecedents? familia(l|ux)|familienanamnese|"
    r"(antecedentes?|historia|historico) familiar(es)?|familiarita|(anamnesi|storia) familiare|"
    r"familie.?anamnese|familiegeschiedenis|hereditet|arftlighet|familiehistorie|familiaer disposition|"
    r"wywiad rodzinny"
)
IN_THE_FAMILY = (
    r"dans la famille|in der familie|en la familia|in famiglia|na familia|in de familie|i familjen|"
    r"i slakten|i familien|suvussa|w rodzinie"
)
# What may stand between a relative and the relative's own disease.
HAS = (
    r"has|had|have|with|died|suffer(s|ed)|diagnosed|developed|a|avait|atteinte?|avec|hat|hatte|mit|"
    r"con|tiene|tuvo|tenia|ha|aveva|com|tem|teve|met|heeft|har|hade|havde|hadde|med|z|ma|miala?"
)
NEGATIONS = (
    r"no|not|never|nil|without|negative|absence|free of|denie[sd]|"
    r"pas|sans|aucune?|kein\w{0,2}|ohne|sin|niega|ausencia|nessun[ao]?|senza|assenza|non ha|nega|sem|nao|"
    r"geen|zonder|ingen|inga|inte|ikke|ej|utan|uden|uten|ei|bez|brak|nie"
)
DISMISSALS = (
    r"ruled out|excluded|not (found|present)|absent|negative|denied|"
    r"exclue?|ecartee?|ausgeschlossen|descartad[oa]|exclu?id[oa]|esclus[oa]|uitgesloten|utesluten|"
    r"udelukket|utelukket|wykluczon[aeo]"
)
PRECAUTIONS = (
    r"screen\w*|risk|prevent\w*|prophyla\w*|"
    r"depistage|risque|risiko|cribado|riesgo|rischio|rastreio|risco|risico|ryzyko"
)
DOUBTS = (
    r"suspect\w*|suspicion|possible|query|rule out|r/o|concern\w*|worried|evaluation|versus|vs|unlikely|"
    r"differential|(not|cannot|can't)( \w+){0,2} (ruled out|excluded)|"
    r"verdacht|v\.a|ausschluss|nicht ausgeschlossen|non (exclue?|esclus[oa])|sospech\w+|posible|"
    r"no descartad[oa]|sospett[oa]|possibile|suspeita|possivel|verdenking|vermoeden|mogelijke?|"
    r"niet uitgesloten|misstankt?e?|mistanke|mistenkt|obs|epaily|podejrzenie"
)
# Being looked into is neither having a disease nor being clear of it.
INQUIRIES = (
    r"assess\w*|refer\w*|investigat\w*|work.?up|bilan|abklarung|evaluacion|valutazione|avaliacao|"
    r"onderzoek|utredning|udredning|diagnostyka"
)
# Words that carry a negation or a relative on to the diagnosis: "no evidence of any", "pas de signes de".
LINKS = (
    r"of|for|from|with|about|due to|any|an?|the|been|have|has|had|known|prior|previous|past|personal|history|"
    r"hx|h/o|evidence|signs?|symptoms?|features?|diagnosis|diagnosed|suggestive|complaints?|reported|"
    r"subjective|significant|obvious|clinical|developing|"
    r"de|d|du|la|une?|signes?|maladie|hinweise?|anhalt|auf|fur|eine|morbus|signos|evidencia|enfermedad|tiene|"
    r"presenta|di|per|segni|malattia|sinais|doenca|tem|van|voor|aanwijzingen|tekenen|ziekte|"
    r"tecken|tegn|pa|till|til|cech|objawow|ma|choroby"
)
# Words of a diagnosis that may stand before or after the word by which it was found.
KINDS = r"vascular|senile|mixed|frontotemporal|lewy body|(early|late|young).onset|alzheimer\w*('s)?|mild"
ENDINGS = r"'s|disease|dementia|mellitus|disorder"
