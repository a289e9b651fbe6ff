# What every wollf corpus shares.
defaults:
  - /layout@rows: chat
params:
  answer_form: {field: messages, roles: [user, assistant]}
publish:
  creator: wolffe-lang
  policy: [wollf]
