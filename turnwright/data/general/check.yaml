# Model-written cases of the check before and after a training, in the form of rehearsal.yaml. Nothing trains on these
# tools. Each request states its values, so that there is one right call.
checked:
  kitchen:
    scale_recipe: [Scale a recipe to a number of servings., {recipe: string The dish., servings: integer How many it should feed.}, {Scale the moussaka recipe to 10 servings.: {recipe: moussaka, servings: 10}},
      ["How many calories are there in 4 servings of lasagne?", "Why does bread go stale?"]]
    preheat_oven: [Turn the oven on., {celsius: integer The temperature., fan: boolean? Whether to use the fan.}, {Preheat the oven to 190 with the fan on.: {celsius: 190, fan: true}},
      ["What is 220 Celsius in Fahrenheit?", "How long should I roast a chicken?"]]
    wine_pairing: [Suggest a wine for a dish., {dish: string The dish., colour: "red|white|rose? The wine's colour."}, {Which white wine goes with risotto?: {dish: risotto, colour: white}},
      ["Which country does paella come from?", "Which beer goes with fish and chips?"]]
    add_groceries: [Add items to the shopping list., {items: "string[] What to buy."}, {"Put leeks, butter and rice on the shopping list.": {items: [leeks, butter, rice]}},
      ["Which has more protein, lentils or eggs?", "How do I sharpen a knife?"]]
  cars:
    decode_vin: [Get a vehicle's make and model from its VIN., {vin: string The 17 characters.}, {What car has the VIN 1HGCM82633A004352?: {vin: 1HGCM82633A004352}},
      ["What is a 2015 Honda Civic worth?", "Who built the first diesel engine?"]]
    stopping_distance: [Calculate how far a car travels while braking., {speed: integer In km/h., surface: dry|wet|ice The road.}, {Calculate the stopping distance at 90 km/h on a wet road.: {speed: 90, surface: wet}},
      ["Calculate the kinetic energy of a 1200 kg car at 80 km/h.", "What is the speed limit on wet roads in France?"]]
    find_chargers: [Find charging points in a town., {town: string The town., min_kw: integer? The least power.}, {Where can I charge at 150 kW or more in Bergen?: {town: Bergen, min_kw: 150}},
      ["Find a tyre shop in Aarhus.", "How long does a 60 kWh battery take to charge at 11 kW?"]]
    extend_parking: [Add time to a parking session., {plate: string The number plate., minutes: integer Time to add.}, {Add 45 minutes of parking for KX19TRV.: {plate: KX19TRV, minutes: 45}},
      ["Who owns the car with the plate LM68XPD?", "Is it better to lease or to buy?"]]
  school:
    weighted_grade: [Compute a course's grade from marks and their weights., {marks: "integer[] The marks.", weights: "number[] One for each mark."}, {"My marks are 72, 85 and 64, weighted 0.2, 0.3 and 0.5. What's my grade?": {marks: [72, 85, 64], weights: [0.2, 0.3, 0.5]}},
      ["What is the greatest common divisor of 84 and 36?", "Which marks do I need to get into medical school?"]]
    make_flashcards: [Make flashcards on a subject., {subject: string The subject., count: integer How many cards.}, {Make 25 flashcards on photosynthesis.: {subject: photosynthesis, count: 25}},
      ["Explain the 3 laws of motion.", "How can I stop putting off my homework?"]]
    mark_absent: [Record that a pupil is absent., {pupil: string The full name., reason: illness|travel|other Why.}, {Noor Haddad is off with an illness today. Please record it.: {pupil: Noor Haddad, reason: illness}},
      ["Which class is Tomas Lindqvist in?", "What is the Montessori method?"]]
    exam_room: [Find the room in which an exam is held., {course_code: string The course's code.}, {Where is the exam for CHEM204?: {course_code: CHEM204}},
      ["Who teaches PHYS110?", "What was the pass rate of MATH301 last year?"]]
  electronics:
    led_resistor: [Calculate the series resistor for an LED., {supply_volts: number The supply., led_volts: number The forward voltage., milliamps: integer The current.}, {Which resistor do I need for a 2.1 V LED at 15 mA on a 9 V supply?: {supply_volts: 9, led_volts: 2.1, milliamps: 15}},
      ["Calculate the power that a 12 V fan uses at 250 mA.", "How does a transistor amplify a signal?"]]
    get_datasheet: [Fetch a component's datasheet., {part: string The part number.}, {I need the datasheet of the NE555P.: {part: NE555P}},
      ["Order twenty LM7805 regulators.", "Which soldering iron should a beginner get?"]]
    flashFirmware: [Write firmware to a board., {port: string The serial port., file: string The firmware file.}, {Flash blink.hex to the board on COM4.: {port: COM4, file: blink.hex}},
      ["Find the bug in motor.c.", "Which baud rates does a serial port support?"]]
    quote_boards: [Quote the making of circuit boards., {quantity: integer How many., layers: integer Copper layers., colour: string? The solder mask.}, {How much would 50 boards with 4 layers cost?: {quantity: 50, layers: 4}},
      ["How much would 30 sheets of plywood with 5 layers cost?", "Why are most circuit boards green?"]]
  animals:
    feed_portion: [Estimate a pet's daily food., {species: cat|dog|rabbit The animal., weight_kg: number Its weight.}, {How much should a 6.5 kg dog eat each day?: {species: dog, weight_kg: 6.5}},
      ["How long does a 4 kg cat usually live?", "How fast can a rabbit run?"]]
    microchip_lookup: [Find the registry that holds a microchip., {chip: string The chip's code.}, {Look up the microchip AVID-48213.: {chip: AVID-48213}},
      ["How much does it cost to microchip a puppy?", "Why do cats purr?"]]
    report_sighting: [Report wild birds that were seen., {bird: string The species., count: integer How many., place: string Where.}, {"Report a sighting: 12 avocet at Minsmere.": {bird: avocet, count: 12, place: Minsmere}},
      ["How many eggs does a puffin lay on Skomer?", "How do swallows find their way south?"]]
    aquarium_heater: [Work out the wattage of an aquarium's heater., {litres: integer The tank's volume., target: integer The water's temperature in Celsius.}, {What size of heater keeps a 240 litre tank at 26 degrees?: {litres: 240, target: 26}},
      ["How many goldfish fit in a 120 litre tank?", "What is the density of water at 25 degrees?"]]
  documents:
    merge_pdfs: [Join PDF files into one., {files: "string[] In order.", output: string The new file.}, {Merge cover.pdf and thesis.pdf into final.pdf.: {files: [cover.pdf, thesis.pdf], output: final.pdf}},
      ["Translate report.pdf into Spanish.", "What makes a typeface easy to read?"]]
    print_file: [Print a file., {file: string The file., copies: integer How many., duplex: boolean? On both sides.}, {Print 8 double-sided copies of agenda.docx.: {file: agenda.docx, copies: 8, duplex: true}},
      ["Check the spelling in letter.docx.", "How much do 500 sheets of paper weigh?"]]
    count_words: [Count the words in a file., {file: string The file.}, {How many words are in chapter3.md?: {file: chapter3.md}},
      ["How many pages are there in War and Peace?", "Summarise notes.txt."]]
    format_citation: [Format a reference from its DOI., {doi: string The DOI., style: apa|mla|chicago The style.}, {Cite 10.1000/182 in MLA style.: {doi: 10.1000/182, style: mla}},
      ["Who publishes the Chicago Manual of Style?", "How should I open a cover letter?"]]
  town:
    bin_day: [Say when a kind of waste is collected., {postcode: string The postcode., waste: glass|paper|garden The kind.}, {When is glass collected at 3511AB?: {postcode: 3511AB, waste: glass}},
      ["How is glass recycled?", "Which schools are near the postcode 1017CT?"]]
    report_pothole: [Report a pothole to the council., {street: string The street's name., depth_cm: integer? Its depth.}, {There's a pothole 9 cm deep on Alder Road. Report it.: {street: Alder Road, depth_cm: 9}},
      ["How long is Baker Street?", "How is a mayor elected?"]]
    next_buses: [List the next departures from a bus stop., {stop: integer The stop's number., line: string? Only this line.}, {When does the N7 next leave stop 4402?: {stop: 4402, line: N7}},
      ["How much is a monthly ticket for line 12?", "When was the first bus line opened?"]]
    pollen_count: [Get today's pollen count., {city: string The city., plant: "grass|birch|ragweed? The kind of pollen."}, {How bad is the birch pollen in Uppsala?: {city: Uppsala, plant: birch}},
      ["What is the tallest building in Vienna?", "How tall does a birch tree grow?"]]
  marketing:
    shorten_link: [Make a short link., {url: string The long address., alias: string? The ending to use.}, {"Shorten https://example.com/spring-sale with the alias spring.": {url: "https://example.com/spring-sale", alias: spring}},
      ["Is https://example.org/offer safe to open?", "What makes a slogan memorable?"]]
    pause_campaign: [Pause an advertising campaign., {campaign_id: integer The campaign.}, {Pause campaign 90417.: {campaign_id: 90417}},
      ["How much has campaign 55102 spent?", "Who coined the term brand loyalty?"]]
    click_rate: [Calculate a click-through rate., {clicks: integer Clicks., impressions: integer Times shown.}, {Find the click-through rate for 342 clicks from 18000 impressions.: {clicks: 342, impressions: 18000}},
      ["Calculate the profit on 300 sales at 12 dollars each.", "Which hour of the day is best for posting?"]]
    create_coupon: [Create a discount code., {code: string The code., percent: integer The discount., max_uses: integer? The most uses.}, {"Create the code WELCOME15 for 15% off, limited to 200 uses.": {code: WELCOME15, percent: 15, max_uses: 200}},
      ["What is 20% of 85?", "How many people used the code SUMMER10?"]]
  photography:
    depth_of_field: [Calculate the depth of field., {focal_length: integer In mm., aperture: number The f-number., distance: number To the subject in metres.}, {What is the depth of field of an 85 mm lens at f/1.8 with the subject 3 m away?: {focal_length: 85, aperture: 1.8, distance: 3}},
      ["Calculate the shutter speed for f/8 at ISO 100 in bright sun.", "How much does a 50 mm f/1.4 lens cost?"]]
    developing_time: [Look up how long to develop a film., {film: string The film., developer: string The developer.}, {How long do I develop HP5 in Rodinal?: {film: HP5, developer: Rodinal}},
      ["Who took the first colour photograph?", "How long is the film Casablanca?"]]
    share_album: [Share an album with someone., {album: string The album's name., email: string Their address.}, {Share the album Iceland with pia@example.net.: {album: Iceland, email: pia@example.net}},
      ["Who sang on the album Rumours?", "How do I put a shy sitter at ease?"]]
    start_timelapse: [Start a time-lapse on the camera., {interval: integer Seconds between frames., frames: integer How many frames.}, {"Shoot a time-lapse of 600 frames, one every 5 seconds.": {interval: 5, frames: 600}},
      ["How long does a video of 900 frames last at 30 a second?", "How does a camera's sensor work?"]]
  work:
    overtime_pay: [Calculate the pay for overtime., {hours: number Hours of overtime., hourly_rate: number The usual rate., multiplier: "number? Default is 1.5."}, {Calculate my pay for 7 hours of overtime at a usual rate of 22.5.: {hours: 7, hourly_rate: 22.5}},
      ["Calculate the income tax on a salary of 48000.", "Where did the weekend come from?"]]
    public_holidays: [List a country's public holidays., {country: string The country's name., year: integer The year.}, {What are the public holidays in Portugal in 2032?: {country: Portugal, year: 2032}},
      ["Who won the election in Poland in 2019?", "Which visa do I need to work in Norway?"]]
    search_jobs: [Search job adverts., {role: string The job's title., city: string The city., part_time: boolean? Only part-time jobs.}, {Find part-time pharmacist jobs in Cork.: {role: pharmacist, city: Cork, part_time: true}},
      ["What does a nurse earn in Glasgow?", "How do I explain a gap in my CV?"]]
    swap_shifts: [Swap two shifts in the rota., {first: string A shift's id., second: string The other's id.}, {Swap shift S-118 with S-131.: {first: S-118, second: S-131}},
      ["Who is working shift S-204?", "Are night shifts bad for your health?"]]
