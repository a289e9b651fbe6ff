# yaml-language-server: $schema=../schema/source.json
description: Coding instructions that a GPT model wrote by the Alpaca method. The datasheet does not say which model.
title: CodeAlpaca 20K
creator: Sahil Chaudhary
url: https://huggingface.co/datasets/sahil2801/CodeAlpaca-20k
license: CC-BY-4.0
match: [sahil2801/CodeAlpaca-20k, CodeAlpaca-20k]
