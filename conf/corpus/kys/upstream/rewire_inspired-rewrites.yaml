# yaml-language-server: $schema=../../../schema/corpus.json
description: The rewritten rows of the rewire_inspired arm of wytro/Know-Your-Sources, without its anchor.
sources: [dclm-refinedweb]
params: {revision: 9e5ff24149c2957c30f0c8fdd051a8eb3b75baad}
