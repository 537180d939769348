# Model-written requests that one call serves, with no login or confirmation. `training/general_rows.py` reads them.
# By topic, each tool is [description, parameters, requests, near misses]. A parameter is "TYPE description", where TYPE
# is a JSON type, `TYPE[]` or `one|other`, and ends in ? if it is optional. No other tool of a topic can serve a tool's
# requests. A near miss looks like one of them, but no tool of the topic serves it.
system_prompts:
  - You are a helpful assistant.
  - Use the tools when they fit the request. Keep your answers short.
  - You are the assistant in a company's chat. Be polite and precise.
  - You help people get things done. If no tool fits, say so.
  - "Today is Thursday, 2030-05-16. Answer in plain words."
  - You are an automation agent. Act on each instruction at once.
rehearsed:
  home:
    set_thermostat: [Set the target temperature of a room., {room: string The room's name., degrees: number The temperature in Celsius., mode: "heat|cool? What the system may do."},
      {Make it 21.5 degrees in the study.: {room: study, degrees: 21.5}, Cool the nursery down to 19 please: {room: nursery, degrees: 19, mode: cool}},
      ["What is the humidity in the bedroom at 18 degrees?", "What is the healthiest temperature to sleep at?"]]
    dimLights: [Change the brightness of a group of lights, {group: string Which lights, percent: integer From 0 to 100},
      {Can you bring the porch lights to 30%?: {group: porch, percent: 30}, "hallway lights off, so zero percent": {group: hallway, percent: 0}},
      ["Turn the kitchen lights blue.", "How many lumens does a 60 watt bulb give?"]]
    start_vacuum: [Sends the robot vacuum to clean some rooms., {rooms: "string[] Rooms, in order.", quiet: "boolean? Whether to run quietly. Default: false."},
      {Vacuum the kitchen and then the lounge.: {rooms: [kitchen, lounge]}, "The baby's asleep, so clean the landing quietly.": {rooms: [landing], quiet: true}},
      ["Repaint the hall and the spare room.", "Which robot vacuum is best for pet hair?"]]
    energy_usage: [Report the electricity that a meter recorded in a month., {meter_id: string The meter's serial number., month: integer 1 to 12., year: integer Four digits.},
      {How much power did meter EM-4471 record in March 2029?: {meter_id: EM-4471, month: 3, year: 2029}, I need the November 2027 usage for K9920.: {meter_id: K9920, month: 11, year: 2027}},
      ["How much will electricity cost in Spain in July 2031?", "Convert 450 kilowatt hours to joules."]]
  operations:
    scale_deployment: [Set the number of replicas of a deployment., {name: string The deployment., replicas: integer How many to run., namespace: "string? Defaults to 'default'."},
      {Scale checkout-api to 6 replicas in the staging namespace.: {name: checkout-api, replicas: 6, namespace: staging}, We only need two copies of thumbnailer now.: {name: thumbnailer, replicas: 2}},
      ["Roll payments-api back by 2 releases.", "What is the difference between a pod and a replica?"]]
    logs-search: [Search a service's logs for a text., {service: string Service name., text: string What to look for., minutes: "integer? How far back to look, in minutes."},
      {"Find 'connection reset' in the gateway logs over the last 45 minutes.": {service: gateway, text: connection reset, minutes: 45}, Has billing logged any OOMKilled?: {service: billing, text: OOMKilled}},
      ["Restart the gateway service in 10 minutes.", "What does error 502 mean?"]]
    create_dns_record: [Adds a record to a DNS zone., {host: string The full host name., type: A|CNAME|TXT The record's type., value: string What it points to., ttl: integer? Seconds.},
      {Point docs.example.org at pages.example.net with a CNAME.: {host: docs.example.org, type: CNAME, value: pages.example.net}, "Add an A record: vpn.example.com, 192.0.2.14, TTL 300": {host: vpn.example.com, type: A, value: 192.0.2.14, ttl: 300}},
      ["Who owns the domain example.net?", "How long does a DNS change take to spread?"]]
    certificate_expiry: [Get the date on which a site's TLS certificate expires., {domain: string The site's domain.},
      {When does the cert for shop.example.com run out?: {domain: shop.example.com}, Check the TLS expiry of mail.example.org.: {domain: mail.example.org}},
      ["How many visitors did blog.example.com have yesterday?", "Who issued the first TLS certificate?"]]
  building:
    estimate_paint: [Estimate the litres of paint that a wall needs., {width: number The wall's width in metres., height: number The wall's height in metres., coats: "integer? The number of coats. Default is 2."},
      {How much paint do I need for a wall 4.2 m wide and 2.5 m high?: {width: 4.2, height: 2.5}, "Work out the paint for three coats on a 10 by 3 metre wall.": {width: 10, height: 3, coats: 3}},
      ["What is the diagonal of a wall 5 m wide and 3 m high?", "Which colours make a small room look larger?"]]
    beam_deflection: [Computes how far a simply supported beam bends under a central load., {span: number Length in metres., load: number Load in kilonewtons., material: steel|timber|concrete What the beam is made of.},
      {Determine the deflection of a 6 m steel beam carrying 12 kN.: {span: 6, load: 12, material: steel}, "What's the sag on a timber joist, 3.6 metres, with 1.5 kN in the middle?": {span: 3.6, load: 1.5, material: timber}},
      ["Calculate the weight of a 4 m concrete pipe.", "What is the melting point of steel?"]]
    stair_layout: [Work out the number and size of steps for a staircase., {total_rise: integer Floor-to-floor height in millimetres., max_riser: "integer? The tallest step allowed, in millimetres."},
      {Lay out stairs for a rise of 2700 mm.: {total_rise: 2700}, "How many steps for 3150 mm, if none may be over 175 mm?": {total_rise: 3150, max_riser: 175}},
      ["How long does a ball take to fall 2800 mm?", "Who designed the Spanish Steps?"]]
    permit_status: [Look up a building permit., {permit_number: string As printed on the application., city: string The city that issues it.},
      {Has Tucson approved permit BP-20-8831 yet?: {permit_number: BP-20-8831, city: Tucson}, Status of permit 77104 in Leeds: {permit_number: "77104", city: Leeds}},
      ["What is the average house price in Denver?", "Do I need a permit to build a shed?"]]
  office:
    send_email: [Send an email., {to: "string[] The recipients' addresses.", subject: string The subject line., body: string? The text.},
      {"Email ana@example.com with the subject 'Lunch' and say 'Noon works.'": {to: [ana@example.com], subject: Lunch, body: Noon works.}, "Send a blank mail titled Test to it@example.org and ops@example.org.": {to: [it@example.org, ops@example.org], subject: Test}},
      ["Delete all the mail from lee@example.com.", "How should I sign off a formal letter?"]]
    bookMeetingRoom: [Reserve a meeting room., {room: string Room name., start: "string The start, as YYYY-MM-DD HH:MM.", minutes: integer The duration.},
      {Book Orion for half an hour at 2pm on 4 June 2030.: {room: Orion, start: "2030-06-04 14:00", minutes: 30}, "I need the Cedar room on 2029-01-15 from 09:30, for two hours": {room: Cedar, start: "2029-01-15 09:30", minutes: 120}},
      ["How many chairs are there in the Maple room?", "What day of the week is 2030-03-09?"]]
    add_todo: [Put an item on the to-do list., {title: string What is to be done., priority: "low|normal|high? How urgent it is."},
      {"Add 'renew the lease' to my list, it's urgent.": {title: renew the lease, priority: high}, Put water the ferns on my to-do list: {title: water the ferns}},
      ["What is the best way to rank my tasks?", "Which items did I finish last week?"]]
    find_colleague: [Finds people in the staff directory by their skill., {skill: string A skill or language., office: string? Limit to one office.},
      {Who in the Lisbon office knows Terraform?: {skill: Terraform, office: Lisbon}, Is there anyone here who speaks Korean?: {skill: Korean}},
      ["How long does it take to learn Japanese?", "What is the rent of the Berlin office?"]]
  accounts:
    calculate_vat: [Calculate the value added tax on a net amount., {net: number The amount before tax., rate: "number The rate as a fraction, e.g. 0.2."},
      {Calculate the VAT on 1450 at 19%.: {net: 1450, rate: 0.19}, What's 5.5 percent VAT on a net price of 82.40?: {net: 82.4, rate: 0.055}},
      ["What will 2000 grow to in ten years at 4% interest?", "Which country first brought in value added tax?"]]
    depreciation_schedule: [Gives the yearly depreciation of an asset., {cost: integer The purchase price., years: integer Its useful life., salvage: "integer? Its value at the end. Default 0.", method: "straight_line|declining? The method."},
      {"Depreciate a $36,000 van over 6 years, with $4,000 left at the end.": {cost: 36000, years: 6, salvage: 4000}, Give me the declining balance schedule for a 9000 euro lathe over ten years.: {cost: 9000, years: 10, method: declining}},
      ["What is the monthly payment on a $24,000 loan over 5 years?", "Who sells used forklifts for under 8000?"]]
    list_invoices: [List a client's invoices., {client: string The client's name., status: "paid|open|overdue? Only these.", limit: integer? The most to return.},
      {Show the five latest overdue invoices of Brightwell Ltd.: {client: Brightwell Ltd, status: overdue, limit: 5}, What have we invoiced Okafor & Sons?: {client: Okafor & Sons}},
      ["Who is the chief executive of Harlow Foods?", "Cancel the contract with Dunmore plc."]]
    validate_iban: [Check whether an IBAN is well formed., {iban: string The account number.},
      {Is GB82WEST12345698765432 a valid IBAN?: {iban: GB82WEST12345698765432}, "check this for typos: DE89370400440532013000": {iban: DE89370400440532013000}},
      ["What is the balance of NL91ABNA0417164300?", "What is the exchange rate of the pound to the euro?"]]
  outdoors:
    tide_times: [Get the times of high and low tide at a harbour., {harbour: string The harbour's name., days: "integer? Days ahead to include. Default is 1."},
      {When is high tide in Whitby?: {harbour: Whitby}, Get me the tides at Saint-Malo for the next week.: {harbour: Saint-Malo, days: 7}},
      ["Which fish can I catch at Padstow?", "What is the population of Bremerhaven?"]]
    search_trails: [Search for hiking trails near a place., {near: "string A town or park, e.g. Banff.", max_km: number? The greatest length., features: "string[]? What the trail should have."},
      {Find hikes under 12 km near Keswick with a waterfall and a pub.: {near: Keswick, max_km: 12, features: [waterfall, pub]}, Any good trails around Moab?: {near: Moab}},
      ["Find a hotel near Zermatt with a sauna.", "How tall is Mount Kenya?"]]
    avalanche_bulletin: [Retrieve the avalanche danger for a region and height., {region: string The mountain region., altitude: integer Metres above sea level.},
      {What is the avalanche risk at 2400 m in Tyrol?: {region: Tyrol, altitude: 2400}, "We're skiing Valais at about 3,000 metres. Is the snow safe?": {region: Valais, altitude: 3000}},
      ["At what temperature does water boil at 3500 m?", "What is the capital of Savoy?"]]
    sun_position: [Compute the sun's height and bearing at a point., {latitude: number Degrees north., longitude: number Degrees east., time: "string UTC, as HH:MM."},
      {"Where is the sun at 16:20 UTC from 48.2 N, 16.37 E?": {latitude: 48.2, longitude: 16.37, time: "16:20"}, "Compute the solar bearing for latitude -33.9, longitude 18.4 at 06:00 UTC.": {latitude: -33.9, longitude: 18.4, time: "06:00"}},
      ["Which town lies at latitude 41.9, longitude 12.5?", "How far is the sun from Jupiter?"]]
  laboratory:
    dilution_volume: [Calculate the volume of stock that a dilution takes., {stock: number The stock's concentration in mM., target: number The wanted concentration in mM., final_volume: number The final volume in mL.},
      {How much 500 mM stock do I need to make 40 mL at 25 mM?: {stock: 500, target: 25, final_volume: 40}, Find the volume of a 10 mM stock that gives 2.5 mL of 0.4 mM solution.: {stock: 10, target: 0.4, final_volume: 2.5}},
      ["What is the pH of 50 mL of 10 mM hydrochloric acid?", "Calculate the molar mass of glucose."]]
    primer_melting_point: [Predicts the melting temperature of a primer., {sequence: string The bases., salt: "number? Sodium in mM. The default is 50."},
      {Predict the melting temperature of the primer AGCTTGCATGCCTGCA.: {sequence: AGCTTGCATGCCTGCA}, Tm for GTAAAACGACGGCCAG in 75 mM salt?: {sequence: GTAAAACGACGGCCAG, salt: 75}},
      ["Translate the sequence ATGGCCATTGTAATG into a protein.", "What is the melting temperature of gallium?"]]
    safety_sheet: [Fetch a chemical's safety data sheet., {chemical: string Its common name., sections: "string[]? Such as 'storage' or 'first aid'."},
      {What does the safety sheet say about storage and disposal of acetone?: {chemical: acetone, sections: [storage, disposal]}, Tell me the hazards of sodium azide.: {chemical: sodium azide}},
      ["Order five litres of ethanol.", "Who discovered chlorine?"]]
    sample_size: [Estimate how many subjects an experiment needs., {effect_size: number Cohen's d., power: number Between 0 and 1., two_sided: boolean? True unless stated.},
      {How many subjects do I need to detect an effect of 0.35 with 90% power?: {effect_size: 0.35, power: 0.9}, "Estimate n for a one-sided test, d = 0.8, power 0.8.": {effect_size: 0.8, power: 0.8, two_sided: false}},
      ["What is the standard deviation of 0.4, 0.9 and 1.3?", "Calculate the power of a 12 V motor that draws 0.8 A."]]
  media:
    resize_image: [Resize an image file., {path: string The file., width: integer Pixels., height: "integer? Pixels. If left out, the shape is kept."},
      {Shrink banner.png to 800 pixels wide.: {path: banner.png, width: 800}, Make photos/team.jpg 1920x1080.: {path: photos/team.jpg, width: 1920, height: 1080}},
      ["Who is in the picture holiday.jpg?", "What is the area of a rectangle 640 by 480?"]]
    trim_audio: [Cut a part out of a recording., {file: string The recording., start: integer Seconds from the beginning., end: integer Seconds from the beginning.},
      {Keep seconds 15 to 95 of interview.wav.: {file: interview.wav, start: 15, end: 95}, I want just the first two minutes of demo.mp3: {file: demo.mp3, start: 0, end: 120}},
      ["Write down what is said in lecture.mp3.", "How many seconds are there in 3 hours?"]]
    get_subtitles: [Download subtitles for a film., {title: string The film's title., language: string The language's name., year: "integer? The release year, to tell remakes apart."},
      {Get Polish subtitles for the 1972 Solaris.: {title: Solaris, language: Polish, year: 1972}, Are there Greek subs for Paddington?: {title: Paddington, language: Greek}},
      ["Who directed the 1954 film Seven Samurai?", "How do you say good evening in Finnish?"]]
    podcast_episodes: [Lists the latest episodes of a podcast., {show: string The podcast., count: "integer? How many. Default: 10."},
      {What are the three newest episodes of Night Shift Stories?: {show: Night Shift Stories, count: 3}, List recent episodes of The Allotment Hour.: {show: The Allotment Hour}},
      ["Which microphone should I buy for a podcast?", "Who won the last season of The Great Bake?"]]
  shipping:
    quote_parcel: [Quote the price of sending a parcel., {origin: string The city it leaves from., destination: string The city it goes to., weight_kg: number Its weight., express: boolean? Next-day delivery.},
      {What would it cost to send 3.2 kg from Ghent to Porto by express?: {origin: Ghent, destination: Porto, weight_kg: 3.2, express: true}, "Price a 500 gram package, Osaka to Perth.": {origin: Osaka, destination: Perth, weight_kg: 0.5}},
      ["How far is it from Lyon to Turin?", "Book me a flight from Dublin to Oslo with a 20 kg bag."]]
    track_container: [Locate a shipping container., {container: string The container's number.},
      {Where is MSKU7712093 right now?: {container: MSKU7712093}, Track container TGHU0045518 for me.: {container: TGHU0045518}},
      ["What is the volume of a 40 foot container?", "Who built the largest cargo ship?"]]
    tariff_lookup: [Look up the import duty on goods., {goods: string What is imported., country: string The importing country.},
      {What duty does Canada charge on bicycles?: {goods: bicycles, country: Canada}, I'm importing olive oil into Japan. What's the tariff?: {goods: olive oil, country: Japan}},
      ["How much coffee does Brazil grow in a year?", "What is the currency of Vietnam?"]]
    pallet_fit: [Count the boxes that fit on a pallet., {box: "integer[] Length, width and height in cm.", max_height: integer The stack's limit in cm.},
      {How many 40x30x25 cm boxes fit on a pallet stacked to 160 cm?: {box: [40, 30, 25], max_height: 160}, "Boxes are 60 by 40 by 40, limit is 2 metres. Count per pallet?": {box: [60, 40, 40], max_height: 200}},
      ["What is the surface area of a cube with 30 cm sides?", "How much does an oak pallet weigh?"]]
  data:
    run_query: [Run a read-only SQL statement., {database: string The database's name., sql: string The statement.},
      {Run SELECT count(*) FROM signups on analytics.: {database: analytics, sql: SELECT count(*) FROM signups}, "In the crm database: SELECT name FROM leads LIMIT 3": {database: crm, sql: SELECT name FROM leads LIMIT 3}},
      ["Make a backup of the orders database.", "Which is better, MySQL or PostgreSQL?"]]
    moving_average: [Smooth a series of numbers., {values: "number[] The series.", window: integer Points in each average.},
      {"Compute the 3-point moving average of 4, 8, 6, 10, 12, 9.": {values: [4, 8, 6, 10, 12, 9], window: 3}, "Smooth [1.5, 2.25, 1.75, 3.0] with a window of two.": {values: [1.5, 2.25, 1.75, 3.0], window: 2}},
      ["Sort the numbers 9, 2, 7, 4 and 5.", "Find the roots of x^2 - 5x + 6."]]
    plot_columns: [Draw a chart from a table., {table: string The file., x: string The column along the bottom., "y": "string[] The columns to draw.", kind: "line|bar|scatter? Default is line."},
      {"From sales.csv, make a bar chart of revenue and cost by quarter.": {table: sales.csv, x: quarter, "y": [revenue, cost], kind: bar}, Plot humidity against hour from sensors.csv.: {table: sensors.csv, x: hour, "y": [humidity]}},
      ["Remove the duplicate rows from customers.csv.", "Who invented the pie chart?"]]
    update_row: [Change fields of a row in a spreadsheet., {sheet: string The sheet., row: integer The row's number., fields: object New values by column.},
      {"In Stock, row 14, set quantity to 80 and shelf to B2.": {sheet: Stock, row: 14, fields: {quantity: 80, shelf: B2}}, Mark status as done on row 3 of the Launch sheet.: {sheet: Launch, row: 3, fields: {status: done}}},
      ["How many rows can a spreadsheet hold?", "Share the Budget sheet with Maria."]]
  reference:
    word_origin: [Explain where a word comes from., {word: string The word., language: "string? Default is English."},
      {What is the origin of the word quarantine?: {word: quarantine}, Where does the German word Fernweh come from?: {word: Fernweh, language: German}},
      ["Translate the word butterfly into Italian.", "Which words rhyme with orange?"]]
    census_figure: [Retrieve a figure from a country's census., {country: string The country., measure: population|households|median_age Which figure., year: integer The census year.},
      {How many households did Ireland have in 2016?: {country: Ireland, measure: households, year: 2016}, What was Kenya's median age at the 2009 census?: {country: Kenya, measure: median_age, year: 2009}},
      ["Who was the president of Chile in 1998?", "What was the rainfall of India in 2011?"]]
    search_patents: [Search granted patents., {keywords: string The subject., assignee: string? The owner., since: integer? The earliest year.},
      {Find patents on heat pumps granted since 2015.: {keywords: heat pumps, since: 2015}, Does Nordvik AB hold any patents about folding ladders?: {keywords: folding ladders, assignee: Nordvik AB}},
      ["What is the share price of Siemens?", "How does a jet engine work?"]]
    newspaper_archive: [Get the front page of a newspaper on a given day., {paper: string The newspaper., date: "string The day, as YYYY-MM-DD."},
      {"What was on the front page of Le Figaro on July 21, 1969?": {paper: Le Figaro, date: "1969-07-21"}, Show me The Scotsman from 2 January 1900.: {paper: The Scotsman, date: "1900-01-02"}},
      ["What was the weather in Paris on 14 July 1989?", "How much is a subscription to The Guardian?"]]
  fitness:
    running_pace: [Calculates the pace for a distance and a finishing time., {distance_km: number The distance., minutes: integer The finishing time in minutes.},
      {What pace gets me through 10 km in 48 minutes?: {distance_km: 10, minutes: 48}, Calculate the pace for 21.1 km in two hours.: {distance_km: 21.1, minutes: 120}},
      ["How many calories does a 70 kg person burn in 30 minutes of swimming?", "Who holds the record for the marathon?"]]
    log_workout: [Record an exercise in the training diary., {exercise: string Its name., sets: integer Sets done., reps: integer Repetitions in each., kg: number? The load.},
      {"Just did 5 sets of 5 squats at 82.5 kg, log it": {exercise: squats, sets: 5, reps: 5, kg: 82.5}, Record 3x12 push-ups.: {exercise: push-ups, sets: 3, reps: 12}},
      ["Which muscles do deadlifts work?", "What is my body mass index at 78 kg and 1.8 m?"]]
    league_fixtures: [Get a club's coming matches., {club: string The club., sport: string The sport., home_only: "boolean? Leave out away matches. Default is false."},
      {When do Leinster next play rugby at home?: {club: Leinster, sport: rugby, home_only: true}, Get the handball fixtures of THW Kiel.: {club: THW Kiel, sport: handball}},
      ["Who scored the most goals for Ajax in 1995?", "What are the rules of offside in ice hockey?"]]
    pool_hours: [Opening hours of a public swimming pool., {pool: string The pool's name., weekday: string The day of the week.},
      {Is Parkside Lido open on Sunday?: {pool: Parkside Lido, weekday: Sunday}, Tuesday hours for Victoria Baths?: {pool: Victoria Baths, weekday: Tuesday}},
      ["How long is an Olympic pool?", "Is the Science Museum crowded on Saturday?"]]
  code:
    open_issue: [Open an issue in a repository., {repo: "string As owner/name.", title: string One line., labels: "string[]? Labels to add."},
      {"File 'Crash on empty input' in acme/parser, labelled bug and p1.": {repo: acme/parser, title: Crash on empty input, labels: [bug, p1]}, Open an issue called Add dark mode on lumen/site.: {repo: lumen/site, title: Add dark mode}},
      ["How many stars does orbit/engine have?", "How do I undo my last commit?"]]
    latestVersion: [Returns the newest release of a package., {package: string Package name., ecosystem: python|node|rust Where it is published.},
      {What's the newest version of the Rust crate serde?: {package: serde, ecosystem: rust}, latest release of express for node: {package: express, ecosystem: node}},
      ["Who wrote the Python package requests?", "How do I reverse a list in Rust?"]]
    hash_text: [Compute the digest of a text., {text: string The input., algorithm: "md5|sha1|sha256? Default: sha256."},
      {"Give me the MD5 of 'blue heron'.": {text: blue heron, algorithm: md5}, Hash the string release-42.: {text: release-42}},
      ["Count the vowels in 'quiet harbour'.", "Why is MD5 thought to be unsafe?"]]
    rerun_build: [Run a failed build again., {build: integer The build's number., clear_cache: boolean? Start from nothing.},
      {Retry build 5821 with a clean cache.: {build: 5821, clear_cache: true}, "#310 flaked, kick it off again": {build: 310}},
      ["Is 7919 a prime number?", "Who approved pull request 482?"]]
  farming:
    seed_rate: [Calculate the seed that a field needs., {crop: string The crop., hectares: number The field's area., germination: "number? The share that sprouts, from 0 to 1."},
      {How much barley seed do I need for 14 hectares?: {crop: barley, hectares: 14}, Calculate the seed for 2.5 ha of peas at 85% germination.: {crop: peas, hectares: 2.5, germination: 0.85}},
      ["How many acres are 35 hectares?", "What is the price of wheat today?"]]
    predict_harvest: [Predict when a crop will be ready., {crop: string The crop., sown: "string The day it was sown, as YYYY-MM-DD.", region: string Where it grows.},
      {I sowed maize in Iowa on 28 April 2030. When can I harvest?: {crop: maize, sown: "2030-04-28", region: Iowa}, "Predict the harvest of rice planted 2029-06-10 in Punjab.": {crop: rice, sown: "2029-06-10", region: Punjab}},
      ["Where were potatoes first grown?", "Will it rain in Alberta on 3 May 2030?"]]
    identify_pest: [Suggest which pest causes the signs on a plant., {plant: string The plant., signs: "string[] What can be seen."},
      {My roses have curled leaves and sticky stems. What is it?: {plant: roses, signs: [curled leaves, sticky stems]}, Identify what leaves small holes in cabbage.: {plant: cabbage, signs: [small holes]}},
      ["How tall does a sunflower grow?", "My dog has red eyes and a cough. What is it?"]]
    open_valve: [Water one zone for a time., {zone: integer The zone's number., minutes: integer How long.},
      {Water zone 4 for a quarter of an hour.: {zone: 4, minutes: 15}, "Irrigate the second zone, 40 min": {zone: 2, minutes: 40}},
      ["What time is it in zone UTC+3?", "How much water does a lawn need in summer?"]]
  leisure:
    transpose_chords: [Move a chord progression to another key., {chords: "string[] The chords.", semitones: integer Negative to go down.},
      {"Transpose G, Em, C, D up two semitones.": {chords: [G, Em, C, D], semitones: 2}, Take Am F E down by 3 half steps.: {chords: [Am, F, E], semitones: -3}},
      ["Which notes make up the chord F minor?", "Who composed the Moonlight Sonata?"]]
    crossword_matches: [Find words that fit a pattern., {pattern: string Letters with _ for each gap., clue: string? The clue.},
      {Which words fit c_r__n?: {pattern: c_r__n}, "I have _a_t_r_ and the clue is 'light source'.": {pattern: _a_t_r_, clue: light source}},
      ["What does the word lantern mean?", "Solve 3x + 7 = 22 for x."]]
    draw_bracket: [Create a knockout tournament., {players: "string[] Those who take part.", seeded: boolean? Keep the order given.},
      {"Set up a knockout for Ines, Tom, Yusuf and Mei.": {players: [Ines, Tom, Yusuf, Mei]}, "Generate a seeded bracket: Owls, Foxes, Hares.": {players: [Owls, Foxes, Hares], seeded: true}},
      ["What is the chance of rolling two sixes?", "Who is the better player, Carlsen or Kasparov?"]]
    yarn_needed: [Estimate the yarn for a knitted garment., {garment: string What is knitted., size: S|M|L|XL Its size., weight: "string? The yarn's weight, such as aran."},
      {How much aran yarn goes into a large cardigan?: {garment: cardigan, size: L, weight: aran}, Estimate the wool for a small vest.: {garment: vest, size: S}},
      ["How do I wash a wool jumper?", "Where can I buy a medium denim jacket?"]]
