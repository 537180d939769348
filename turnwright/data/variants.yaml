# What a variant may call things. Each new word is read by domains/names.py as the old one is.
verbs:
  get: [fetch, retrieve, view]
  fetch: [get, retrieve]
  list: [browse, show]
  search: [find, query]
  find: [lookup]
  update: [change, modify, edit]
  change: [update, modify]
  modify: [update, change]
  delete: [remove]
  remove: [delete]
  book: [reserve]
  reserve: [book]
# By the last word of a field's name.
endings:
  id: [ref, number, reference]
  email: [email address]
  phone: [phone number]
  zip: [zip code]
  quantity: [qty]
  total: [total amount]
  price: [cost]
  query: [keyword, term]
  comment: [note]
  note: [comment]
# Fields that any record could have.
fields:
  source_channel: [web, app, phone]
  data_region: [east, west, central]
  sync_mode: [instant, hourly, nightly]
