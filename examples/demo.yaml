# A first run on a laptop: ten conversations, with a small model running in this process.
domain: shop
n: 10
requests: {min: 1, max: 2}
kinds: {direct: 3, lookup: 2, question: 2, parallel: 1, followup: 2}
model: ibm-granite/granite-4.0-350m
max_tokens: 160
repair: {resamples: 0, rewinds: 0}
# A model this small can't read prose, so it only makes calls, and the phrase grammar does the talking.
# With a served model that qualifies as a reader, leave this out, and the model writes both sides.
reader_model: none
