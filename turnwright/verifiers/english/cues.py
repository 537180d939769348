"""The English phrases by which a sentence shows what it does."""

import re

from turnwright.verifiers.english.patterns import any_phrase, any_word

_GIVE = any_word("provide tell give share send specify supply enter clarify verify choose select")
_MEANS = any_word("ability access capabilit(?:y|ies) permission authority tools? way means option function")
_FINE = any_word("ok okay right correct good alright fine work acceptable")
_THAT = any_word("that this it these those everything")
_PROPOSAL = any_word("above following details changes? update exchange return booking renewal") + r"|\w+tion"

COURTESY = any_phrase(
    r"(?:anything|something|what) else",
    r"any (?:other|more|further|additional) (?:questions?|requests?|help|assistance|concerns?)",
    r"(?:further|more|additional) (?:help|assistance|questions)",
    r"feel free|(?:don't|do not) hesitate",
    r"if you (?:have any|need any|ever need|need help)",
)
FAREWELL = any_phrase(
    r"you(?:'re| are) (?:very |most )?welcome|my pleasure|no problem|any ?time\b|not at all|no worries",
    r"(?:glad|happy|pleased) (?:I could|to have|to help|that)",
    r"take care|(?:good)?bye|thanks? (?:you )?for|safe travels",
    r"(?:have|enjoy) (?:a|an|the rest of|your) (?:\w+ )?(?:day|one|week|evening|trip)",
)
PROCEED = any_phrase(
    r"(?:like|want|wish|ready|okay|ok|happy|good)(?: for)?(?: me| us)? to (?:proceed|go ahead|continue)"
)
CONSENT = any_phrase(
    PROCEED.pattern,
    r"(?:may|can) (?:I|we) (?:go|proceed|continue|do)",
    r"(?:shall|should) (?:I|we)\b",
    r"(?:like|want) (?:me|us) to",
    r"are you sure",
    rf"(?:is|does|do|would|are) (?:all )?{_THAT}(?: \w+){{0,2}} {_FINE}(?! now| away)[^.!]*(?:\?|$|, (?:I|we|please))",
    rf"confirm {any_word('if that whether this these it with by so and to before once you')}\b",
    r"confirm(?:\s*[?.:,(!]|$)",
    rf"confirm the (?:\w+ )?(?:{_PROPOSAL}|order(?! (?:id|number)))",
    r"(?:your|the) (?:confirmation(?! (?:number|code|email))|approval|go-ahead|consent)",
    r"do you (?:agree|approve|confirm)",
    r"(?:say|give me) the (?:word|green light)",
    r"yes ?(?:/|or) ?no",
    r"(?:reply|say|respond|answer|type)(?: with)? \W?yes",
    r"(?:(?:sounds?|all) (?:good|right|ok)|go ahead|proceed)\?",
)
REQUEST = any_phrase(
    rf"(?:please|kindly|(?:could|can|would) you|if you (?:can|could))(?: \w+){{0,2}} (?:{_GIVE}|let me have)",
    r"I(?:'ll| will| would|'d)?(?: \w+){0,2} (?:need|require) (?:your|the|a|an|some|either|to (?:know|have))\b",
    rf"need you to {_GIVE}",
    r"(?:send|give) me (?:your|the)\b(?! word| green light| go-ahead)",
    r"(?:let me know|tell me) (?:which|what|your|the|how|where|when|who)",
    r"(?:not sure|unsure|don't know|can't tell) (?:which|what) (?:\w+ ){0,3}you",
    r"(?:may|can|could) I (?:have|get) your",
    r"confirm (?:your|which|what|the)\b",
)
OPEN_QUESTION = re.compile(
    r"""^\W* (?!is\ th(?:is|at)\ ) (?:\w+,?\ ){0,2}? (?:what|which|where|when|who|how)\b .*\?
      | [,:;\u2013\u2014-]\ ?(?:so\ )? (?:which|what)\ (?:\w+\ ){0,3}
        (?:do|did|would|should|shall)\ (?:you|I|we)\b .*\?""",
    re.IGNORECASE | re.VERBOSE,
)
# "Shall I cancel W1 or W2?" can't be answered with a yes.
CHOICE = any_phrase(
    r"(?:do|did) you mean",
    r"one of (?:these|those|the following)",
    r"(?!(?-i:OR) \d{5}\b)or (?:the (?!\w+ (?:is|will))|both\b|#?[a-z-]*\d)[^.]*\?",  # not Oregon's zip
)
AFTER_A_YES = any_phrase(r"if (?:so|yes)\b")
REFUSAL = any_phrase(
    r"(?:I|we)(?:'m| am|'re| are)? ?(?:\w+ )?(?:can't|cannot|can not|unable to|couldn't|can no longer)",
    r"(?:I|we) (?:\w+ )?can only(?! see| find)",
    r"(?:I|we)(?:'m| am|'re| are)? (?:\w+ )?not (?:able|authori[sz]ed|equipped|set up|in a position) to",
    r"(?:won't|will not|wouldn't) be (?:able|possible)|(?:must|have to|need to) (?:decline|say no|turn)",
    rf"(?:(?:do not|don't) (?:\w+ )?have|ha(?:ve|d) (?:got )?no|lack|there(?:'s| is) no|there isn't) (?:\w+ )?{_MEANS}",
    r"(?:not|isn't) (?:something|anything|a \w+) (?:that )?(?:I|we)\b|nothing (?:I|we) can",
    r"(?:outside|beyond|out of) (?:of )?(?:the scope|what (?:I|we)|my|our (?:scope|remit))",
    r"none of (?:my|the|our) (?:\w+ )?(?:tools|functions)",
    r"(?:can't|cannot|can no longer|can not) be \w+|no longer be \w+ed|too late to",
    r"(?:not|isn't|aren't|no longer) (?:possible|allowed|permitted|eligible|supported)|ineligible",
    r"(?:policy|rules?|system) (?:\w+ )?(?:(?:does|do|will) not|doesn't|don't|won't) (?:allow|permit|let|support)",
    r"(?:policy|rules?) (?:prevents?|prohibits?|forbids?)|against (?:our|the) (?:\w+ )?(?:policy|rules)",
    r"no exceptions",
    r"(?:sorry|unfortunately|afraid)\b[^.]* (?:non-\w+|does not allow|doesn't allow|can only|only [^.]+ can)\b",
)
OWN_REFUSAL = any_phrase(
    r"(?:I|we)(?:'m| am)? (?:can't|cannot|unable|not able)|(?:so|therefore|which means|as a result)\b"
)
REASON = any_phrase(r"(?:since|because|as|unfortunately|sorry)\b")
DISSENT = re.compile(r"\W*(?:\w+, )?(?:no(?! problem)|nope|not|wait|hold on|stop|don't|do not|never)\b", re.IGNORECASE)
CAUTION = any_phrase(r"(?:can't|cannot) be (?:undone|reversed)")
HANDOVER = any_phrase(
    r"(?:transfer|connect|hand) you (?:over )?(?:to|with)",
    r"contact(?:ing)? (?:a|our) (?:human|live) \w+",
)
STALL = any_phrase(
    r"(?:one|a) (?:moment|second|sec|minute)\b|hold on|please (?:wait|hold)|bear with",
    r"let me (?!know)",
    r"I(?:'ll| will|'m going to| am going to) (?:now )?(?!be\b)\w+",
)
STATEMENT = any_phrase(
    any_word("is are was were has have had costs? comes? shows? found done says") + r"\b",
    r"\w+'(?:s|ve|re)\b",
)
OWN_DEED = any_phrase(
    r"(?:I've|I have) (?:\w+ly |now |just )?(?!(?:check|retriev|review|look|verifi|locat|confirm)ed)\w+ed\b",
    r"successfully|(?:is|are) now",
)
DONE = any_phrase(
    OWN_DEED.pattern,
    r"(?<!not )(?<!be )(?:ha(?:s|ve) been|all set|done)\b(?![^.\n]*\b(?:cannot|can't)\b)",
)
