"""Model-written test sentences."""

NEWS = [
    "The ferry leaves the harbour at dawn.",
    "No.",
    "Although the weather had improved by noon, the organisers kept the mountain stage closed"
    " until the following morning.",
    "Shares of the airline fell by 7 percent on Tuesday.",
    'The minister said: "We will not raise taxes this year."',
    "Who left the window open?",
    "Police are asking anyone who saw the accident near the old bridge to come forward.",
    "She scored twice in the second half and was named player of the match.",
    "A new study suggests that children who sleep longer do better at school.",
    "Thank you for your patience.",
    "The council has not yet approved the budget for the new library, a spokesman confirmed.",
    "Three people were taken to hospital after the fire.",
]

GERMAN = [
    "Ein Hund läuft über eine grüne Wiese.",
    "Zwei Kinder bauen am Strand eine Burg aus Sand, während ihre Mutter liest.",
    "Eine Frau mit einem roten Schirm wartet auf den Bus.",
    "Drei Männer tragen ein Klavier.",
    "Ein alter Mann füttert Tauben vor einer Kirche.",
    "Das Mädchen springt.",
]
