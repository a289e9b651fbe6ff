# Each form is also a policy of the same name. `template` is the block that `card` writes. `sections` are the author's.
datasheet:
  title: Datasheets for Datasets
  kinds: [corpus, run]
  sections:
    - title: Motivation
      headings: motivations?|curation rationale
      topics: the purpose, who made it, and who paid
    - title: Composition
      headings: composition|structure
      topics: what one row is, its labels, known errors and gaps, and any confidential, offensive or personal content
    - title: Collection process
      headings: (initial data )?collection( process)?
      topics: how, when and by whom it was gathered, any ethics review, and consent where it concerns people
    - title: Preprocessing, cleaning and labeling
      headings: pre-?processing|cleaning
      topics: the steps taken, whether the raw data is kept, and where the software is
    - title: Uses
      headings: uses|(intended|recommended) uses?|considerations for using the data
      topics: uses so far, other possible uses, and unsuitable ones
    - title: Distribution
      headings: distribution
      topics: where and when it is offered, on what terms, and any third-party or export restrictions
    - title: Maintenance
      headings: maintenance
      topics: who maintains it, how to reach them, and plans for errata, updates and old versions
eu-ai-act:
  title: the EU training-content summary
  kinds: [run]
  template: eu-ai-act.md.jinja
ab-2013:
  title: California's AB 2013 list
  kinds: [run]
  template: ab-2013.md.jinja
