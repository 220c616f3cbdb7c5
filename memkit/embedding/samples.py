"""Questions with the remarks that bear on them, for measuring an embedder.

Each question's remarks have nothing to do with the other questions. They range from answers that
repeat the question's words to ones that share none, as a memory's do.
"""

SAMPLES: tuple[tuple[str, tuple[str, ...]], ...] = (
    (
        "What kind of pet does she have?",
        (
            "Marta: We adopted a beagle from the shelter last spring and he chews everything.",
            "Has two cats, Miso and Pepper.",
            "The vet says our rabbit needs more hay and fewer carrots.",
            "I can't stay out late, the puppy has to be walked.",
            "Ines: My parrot has learned to imitate the doorbell!",
        ),
    ),
    (
        "why is the database slow",
        (
            "The orders query does a full table scan because the index on customer_id is missing.",
            "We moved from MySQL to PostgreSQL and reports now take a minute to load.",
            "Connection pool exhausted again at peak traffic; requests time out after 30 seconds.",
            "Try running ANALYZE, then compare the execution plans before and after.",
            "Dev: I put a cache in front of it, which halved the latency.",
        ),
    ),
    (
        "Where did I go on holiday last summer?",
        (
            "We spent two weeks in Crete in July, mostly on the beach.",
            "Just got back from Peru! The trek to the ruins was the best part of the trip.",
            "Tom: Our flight to Reykjavik was delayed, so we lost a night at the hotel.",
            "Prefers travelling by train and camping near lakes.",
            "I still have to sort the photos from our August road trip along the coast.",
        ),
    ),
    (
        "Can you suggest something to cook tonight?",
        (
            "I made a lentil curry for dinner yesterday and everyone had seconds.",
            "Is vegetarian and dislikes mushrooms.",
            "Roast the peppers for twenty minutes, then toss them with pasta, garlic and feta.",
            "There's only rice, eggs and half a cabbage left in the fridge.",
            "Leo: My grandmother's dumpling recipe is the one dish I never get wrong.",
        ),
    ),
    (
        "How much am I paying for the mortgage?",
        (
            "The bank fixed our home loan at 3.9% for five years.",
            "Monthly repayments on the flat went up to 1,450 in January.",
            "Is saving for a deposit and wants to clear the credit card debt first.",
            "Refinancing only pays off if the fees are lower than the interest you would save.",
            "Priya: After housing costs and bills there isn't much of my salary left.",
        ),
    ),
    (
        "Which instrument is Sam learning to play?",
        (
            "Sam: I started cello lessons in the autumn and my fingers still hurt.",
            "Practises piano scales for half an hour every morning.",
            "Our band needs a new drummer before the gig on Friday.",
            "I finally managed a clean barre chord on the guitar.",
            "The music teacher thinks he is ready to join the school orchestra.",
        ),
    ),
    (
        "what did the doctor say about my knee",
        (
            "The scan showed a torn meniscus, and the surgeon wants to wait six weeks.",
            "My physiotherapist gave me leg exercises to do twice a day.",
            "Takes ibuprofen for joint pain and should avoid stairs.",
            "Noor: I twisted it badly while running, and it has been swollen ever since.",
            "The clinic moved my follow-up appointment to Tuesday.",
        ),
    ),
    (
        "Tell me about the plants in their garden.",
        (
            "The tomatoes in the greenhouse are finally turning red.",
            "Grows roses, lavender and a small apple tree behind the house.",
            "Slugs ate all my lettuce seedlings overnight.",
            "Water the beds early in the day, and mulch them to keep the soil moist.",
            "Olu: I put in fifty tulip bulbs along the fence this weekend.",
        ),
    ),
)
