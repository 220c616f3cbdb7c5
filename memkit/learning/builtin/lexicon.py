"""The English words that the rules know, each list as a regular expression."""


def any_of(words: str) -> str:
    """A pattern for any one of the space-separated `words`. An underscore stands for a space."""
    return "(?:" + "|".join(words.split()).replace("_", " ") + r")\b"


COUNT = any_of(r"an? one two three four five six seven eight nine ten twin \d+")
TIME = any_of(r"""
    (?:mon|tues|wednes|thurs|fri|satur|sun)days? january february march april may june july august
    september october november december today tomorrow tonight yesterday noon midnight nights?
    mornings? afternoons? evenings? weekends? minutes? hours? days? weeks? months? years? ages
""")
PASSING = any_of(r"""
    today tonight tomorrow for_now for_the_moment for_once at_the_moment right_now temporarily
    this_(?:time|once|morning|afternoon|evening|week|weekend) for_the_(?:day|night|week|weekend)
    for_the_next_(?:\S+_){0,2}(?:hours?|days?|nights?|weeks?)
    (?:for|in)_this_(?:one|case|chat|conversation|session|task|answer|reply|example|exercise)
    (?:for|in)_(?:this|the|my)_(?:story|game|novel|scene|dreams?|scenario|role-?play|campaign)
""")
POINTING = any_of("it its this that these those them they you your yours here there such")
FUNCTION_WORD = any_of("""
    an? the my our your his her their its this that these those some any no not all both each every
    i me we us you he she it they him them in on at by to of for from with about into over under up
    down out off back after before when whenever if once as so too very and or but what whatever how
    why where who which here there now later soon again please always never is are was were be
    something anything nothing someone anyone anytime sometime more less one
""")

DEPENDANT = any_of("""
    wife husband partner spouse sons? daughters? kids? child children baby toddler twins boys?
    girls?
""")
RELATIVE = any_of(f"""
    {DEPENDANT} (?:girl|boy)friend fianc[eé]e? (?:step|grand)?(?:mother|father|mom|mum|dad|parents)
    (?:step|grand)(?:sons?|daughters?|kids|child|children) grandma grandpa sisters? brothers?
    siblings? aunt uncle nieces? nephews? cousins? family
""")
PET = any_of("""
    dogs? cats? pupp(?:y|ies) pups? kittens? rabbits? hamsters? parrots? horses? turtles? snakes?
    tortoises? guinea_pigs? pets? labradors? retrievers? beagles? poodles? terriers?
""")
OCCUPATION = any_of(r"""
    \w+(?:ologist|iatrist|therapist|ician|ographer) accountant actor actress actuary administrator
    advis[eo]r analyst animator apprentice architect artist assistant attorney auditor author baker
    banker barber barista bartender biochemist bookkeeper broker builder butcher carer caregiver
    carpenter cashier ceo cfo chef chemist clerk coach composer consultant contractor copywriter
    counsell?or cto curator dentist designer dev developer director doctor driver economist editor
    educator engineer entrepreneur executive farmer filmmaker firefighter florist founder freelancer
    gardener gp hairdresser historian illustrator inspector instructor intern interpreter janitor
    journalist lawyer lecturer librarian linguist manager marketer mechanic midwife novelist nurse
    nutritionist officer optometrist owner painter paralegal paramedic pastor pharmacist physicist
    pilot planner plumber postdoc priest producer professor programmer realtor receptionist
    recruiter reporter researcher salesman scientist secretary servant soldier solicitor specialist
    sre student supervisor surgeon surveyor sysadmin teacher therapist trader trainer translator
    tutor undergrad(?:uate)? vet veterinarian waiter waitress welder worker writer
""")
FIELD = any_of("""
    accounting advertising banking construction consulting education engineering finance government
    healthcare hospitality hr insurance law logistics manufacturing marketing publishing real_estate
    research retail sales security software tech
""")
BUSINESS = any_of("agency bakery business caf[eé] company farm restaurant shop startup studio")
CONDITION = any_of("""
    adhd ana?emia anxiety_disorder apno?ea arthritis asthma autism bipolar cancer co?eliac
    chronic_[a-z]+ colitis copd crohn'?s dementia depression (?:pre-?)?diabetes disability dyslexia
    dyspraxia eczema endometriosis epilepsy fibromyalgia glaucoma gout hearing_loss hiv
    high_blood_pressure high_cholesterol hypertension hyp(?:o|er)thyroidism ibs insomnia lupus
    migraines multiple_sclerosis ocd osteoporosis pacemaker parkinson'?s pcos psoriasis ptsd
    scoliosis tinnitus disease disorder syndrome (?:heart|thyroid|kidney|liver|lung)_condition
    bad_(?:knees?|back|hip) acid_reflux heart_murmur arrhythmia
""")
AFFECTED = any_of("""
    (?:pre-?)?diabetic asthmatic epileptic autistic dyslexic ana?emic co?eliac bipolar deaf
    hard_of_hearing colou?r[-_]?blind legally_blind visually_impaired immunocompromised pregnant
    breastfeeding (?:lactose|gluten|fructose|dairy)[-_]intolerant wheelchair_user
""")
MEDICINE = any_of(r"""
    insulin metformin warfarin lithium levothyroxine sertraline adderall ritalin statins? ssris?
    blood_thinners? beta[-_]blockers? anti(?:depressant|coagulant)s? medications? meds dialysis
    chemo(?:therapy)? \w{3,}(?:statin|sartan|opril|olol|oxetine|azepam|prazole|dipine)
""")
FOOD = any_of("""
    meat pork beef lamb chicken fish seafood shellfish eggs? dairy milk cheese gluten wheat soy
    sugar carbs nuts peanuts sesame onions? garlic mushrooms alcohol wine beer caffeine coffee
    lactose spicy_food animal_products gelatine?
""")
DIET = any_of("vegan vegetarian veggie pesc[ae]tarian flexitarian")
RESTRICTION = any_of("""
    (?:gluten|dairy|nut|sugar|lactose)[-_]free keto paleo halal kosher teetotal(?:l?er)? plant-based
    low[-_](?:carb|sodium|salt|fat|fodmap)
""")
FAVOURITE = any_of("""
    animal artist author band book city colou?r cuisine dessert dish drink editor film food fruit
    game genre hobby language meal movie music novel restaurant season series show singer snack song
    sport team writer
""")

LANGUAGE = any_of("""
    arabic cantonese chinese czech danish dutch english finnish french german greek hebrew hindi
    italian japanese korean mandarin norwegian polish portuguese russian spanish swedish turkish
""")

NATIONALITY = any_of(r"""
    \w{3,}(?:ese|ican) american arab argentinian asian
    australian austrian belgian brazilian british bulgarian canadian chilean colombian croatian
    cuban czech danish dutch egyptian english ethiopian european filipin[oa] finnish french german
    greek hispanic hungarian indian indonesian iranian iraqi irish israeli italian kenyan korean
    latin[oa] malaysian moroccan nigerian norwegian pakistani persian peruvian polish romanian
    russian scottish serbian spanish swedish swiss syrian thai turkish ukrainian welsh
""")
# "I'm Irish" and "I'm Done" are written like "I'm Ana".
NOT_A_NAME = any_of(rf"""
    {NATIONALITY} \w{{4,}}(?:ing|less|ful|ous|ible) \w{{5,}}ed atheist
    buddhist catholic christian hindu jewish mormon muslim sikh black white gay trans ok okay fine
    good great well done ready sorry sure home new lost stuck tired bored busy happy sad sick late
    hungry right wrong free glad crazy lazy stupid silly dumb weird naive picky cynical paranoid
    old(?:-fashioned)? long short hard easy difficult common rare unique unusual missing spelt
    spelled maybe asap first next directly instead names anymore admin root batman on-?call online
    offline pretty quite kinda often usually also just still actually really already
""")
# Without capitals, only a well-known name can be told from an adjective.
GIVEN_NAME = any_of("""
    aaron adam ahmed aisha alex ali alice amanda amir amy ana andrea andrew andy anna anne ben beth
    bob brian carla carlos carol charlie chen chloe chris claire dan daniel dave david diego elena
    eli emily emma eric eva fatima george greg hannah harry hassan helen henry ian ines isabel ivan
    jack jake james jamie jan jane jason jeff jen jenny jess jessica jim jo joao joe john jon jordan
    jorge jose josh juan julia julie karen kate katie ken kevin kim laura lena leo liam lily linda
    lisa liz lucas lucy luis luke marco maria marie mark marta martin mary matt max maya megan mei
    mia michael mike mohammed nadia nick nina noah olga olivia omar oscar pablo paul pedro pete
    peter priya rachel rahul raj ravi rob robert rosa ryan sam sara sarah sean simon sofia sophie
    steve sue tim tom tony victor wei yuki zoe
""")
# What people move to, live in or work at that is not a place.
NOT_A_PLACE = any_of(r"""
    android angular ansible apple arch asana astro aws azure bash bitbucket bun chrome claude
    clojure cloudflare confluence cursor dart debian deno discord django docker dropbox elixir emacs
    excel express fastapi fedora figma firebase firefox fish flask flutter gcp gemini git github
    gitlab gmail go golang google gradle graphql haskell heroku ios iphone java javascript jenkins
    jest jira julia kafka kotlin kubernetes laravel linear linux mac macos mastodon maven microsoft
    mongo(?:db)? mysql neovim netflix netlify next(?:js)? nginx nix(?:os)? node notion npm obsidian
    outlook pandas php pnpm poetry polars postgres(?:ql)? pycharm pytest python pytorch rails react
    redis render ruby rust safari scala shopify signal slack snowflake spotify sqlite substack
    supabase svelte swift tailwind teams telegram tensorflow terraform todoist trello typescript
    ubuntu uv vercel verizon vim vite vs_?code vue webpack whatsapp windows wordpress yarn zig zoom
    zsh chapter step plan phase stage level version section part page question option fear hope
    denial pain peace poverty chaos hell constant meetings spreadsheets bed town sweatpants
    production staging main master management another decaf remote full-time part-time
    testing (?-i:[a-z])\w*ing(?<!beijing)(?<!nanjing)(?<!chongqing)(?<!wyoming)(?<!stirling)
""")

NOT_AN_EMPLOYER = any_of(r"""
    client customer time home work times least most best scale pace speed free fun money living
    myself moment while desk computer laptop table it this that them you him her about around over
    \d+(?:[ap]m)? long
""")

# What an assistant can be told to do.
ACTION = any_of(r"""
    \w{3,}(?:i[sz]e|ify|ate) accept act add address adhere adjust aim alert align allow answer
    append apply approve archive arrange ask assign assume attach avoid back bake base bcc be begin
    benchmark bold book break bring build bump buy cache call cancel carry catch cc change charge
    check choose cite close combine comment commit compare compile compress compute configure
    confirm consider consult contact convert cook copy correct count cover credit declare default
    define delete deliver deploy derive describe design disable disclose discuss display do document
    double-check double_check download draft draw drop edit email enable encode encrypt end enforce
    ensure escape exclude expand explain export expose express extract factor favou?r fetch fill
    filter find finish fix flag focus follow force-push format forward give go greet group guess
    handle hard-?code hedge hide highlight ignore import include indent inform inline insert inspect
    install interrupt invent invoice keep label lead leave lecture let lie limit link lint list load
    lock log look maintain make mark match measure mention merge message mix mock move name nest
    note number offer omit open order outline output overwrite pad parse pass paste patch pay phrase
    pick pin place plan plot point post praise prefer prefix prepare present preserve pretend print
    profile proofread propose provide publish push put query quote raise rank read reassure rebase
    recommend record refactor refer reference reject release rely remember remind remove rename
    render repeat replace reply report request require reserve resolve respect respond restart retry
    return reuse reveal review rewrite round route run save say scale schedule search seat select
    send serve set share ship shorten show sign skim skip sort source speak spell split spoil squash
    stage start state stick store structure submit substitute sugar-?coat suggest supply swap swear
    switch sync tag tailor take talk tell test text think throw touch track treat trim try type
    underline upgrade upload use wait walk warn work wrap write
""")
# What a remark on the assistant's manner is about.
MANNER = any_of(r"""
    answers responses replies explanations summaries emojis? emoticons bullet(?:s|_points|_lists)
    markdown jargon disclaimers caveats preambles? small_talk apologi(?:es|[sz]e|[sz]ing) spoilers
    em[-_]dashes exclamation_(?:marks|points) (?:metric|imperial)(?:_units)? celsius fahrenheit
    (?:british|american|uk|us)_(?:english|spelling) 24-hour follow-up_questions filler flattery
""")
