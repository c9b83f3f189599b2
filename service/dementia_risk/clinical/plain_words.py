"""The wording of the patient's handout. It is plain, and nothing in it promises an effect."""

SENTENCES = {
    "risk_title": "Your chance of developing dementia",
    "risk": "Of 100 people like you, {people} would be expected to {event}.",
    "average_risk": "Of 100 people of your age, {people} would be expected to {event}.",
    "other_risk": "{outcome}: {figure} for people like you.",
    "average": "For people of your age in general, the figure is {figure}.",
    "only_the_average": "This is an average. It takes no account of your own memory or health.",
    "higher_elsewhere": (
        "Another estimate, which looks further ahead or at other things, comes out higher. "
        "Ask your doctor or nurse about it."
    ),
    "to_check": "One of the details that we have for you needs checking, so this figure may change.",
    "untested": "We have no recent memory test for you, so this says nothing about your memory today.",
    "simulated": "This figure comes from made-up data. It is only a demonstration.",
    "estimate": "This is an estimate, not a diagnosis. It cannot say what will happen to you.",
    "advice_title": "Your memory and thinking",
    "advice": "We would like to look more closely at your memory and thinking.",
    "advice_why": "Something in your answers, tests or records needs following up.",
    "advice_meaning": "This is not a diagnosis. Only a fuller assessment can show what it means.",
    "no_risk_title": "Looking after your brain health",
    "no_risk": "We have not estimated your chance of developing dementia.",
    "no_risk_meaning": "That tells you nothing about how likely it is. Your doctor or nurse can explain why.",
    "no_promise": (
        "These are linked with dementia in large studies, and matter for your general health. "
        "Nobody can promise that changing them will prevent or delay dementia."
    ),
    "seek_help": (
        "Tell your doctor or nurse if you, or people close to you, notice changes in your memory or in how "
        "you manage day to day. Sudden confusion needs medical help straight away."
    ),
}

# By the description of a model's outcome, what would happen to the patient.
EVENTS = {
    "Dementia within {years} years": "develop dementia within {years} years",
    "Dementia diagnosed within {years} years": "be diagnosed with dementia within {years} years",
}

# By the code of the clinician's next step. A step that asks nothing of the patient has no entry.
STEPS = {
    "check_indication": "We may check why one of your medicines was started. Do not stop it without advice.",
    "check_record": "We may check your records, or repeat a test.",
    "retest_once_recovered": "We may test your memory again once you have recovered.",
    "take_history": "We may ask about changes in daily life. If you can, bring someone who knows you well.",
    "look_for_causes": "We may offer blood tests, and check your mood, hearing, sight and medicines.",
    "consider_referral": "We may suggest that you see a memory service.",
    "follow_up_referral": "We may follow up your referral to the memory service.",
    "compare_with_baseline": "We may ask someone who knows you well whether anything has changed.",
    "ask_about_memory": "We may ask about your memory, and how you manage day to day.",
    "test_cognition": "We may offer you a short test of memory and thinking.",
    "repeat_test": "We may repeat your memory test at a later visit.",
    "test_if_concerned": "You can ask for a memory test if you or your family are worried.",
}

# By the code of the clinician's next step: the name of the risk factor, and what the patient can do.
FACTORS = {
    "review_smoking": ("Smoking", "If you smoke, ask for help to stop."),
    "review_blood_pressure": ("Blood pressure", "Have it checked, and treated if it is high."),
    "review_diabetes": ("Diabetes", "If you have it, keep up your checks and treatment."),
    "review_cholesterol": ("Cholesterol", "Ask whether yours needs checking or treating."),
    "review_weight": ("Weight", "Ask what weight is healthy for you."),
    "review_alcohol": ("Alcohol", "If you drink heavily, ask for help to cut down safely."),
    "review_activity": ("Exercise", "Be active on most days, in a way that suits you."),
    "review_mood": ("Mood", "Tell us if you feel down or have lost interest in things."),
    "review_hearing": ("Hearing", "Ask for a hearing test, and wear any hearing aids."),
}
