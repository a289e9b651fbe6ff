# yaml-language-server: $schema=../schema/source.json
description: A teacher of the wolf leg.
title: GLM-4.7-Flash
type: model
license: MIT
params: {quantisation: Q5_K_XL}
