"""Reading English without knowing the conversation: values, dates, verbs and the cues of an act."""
