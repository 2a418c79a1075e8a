# Real arXiv papers, listed from memory by a language model: the summaries and citation links are
# model-written, so this is for trying the pipeline and not for findings. Only leading authors (up
# to three) are given, `published` is the arXiv id's month, and `cites` is a partial list.
notice: The starter corpus's summaries and citation links are model-written. It is for trying the pipeline, not for findings.
papers:
  - id: "1301.3781"
    title: "Efficient Estimation of Word Representations in Vector Space"
    authors: [Tomas Mikolov, Kai Chen, Greg Corrado]
    published: "2013-01"
    area: language
    summary: >-
      Neural word vectors were slow to train on large corpora. Two shallow models, continuous
      bag-of-words and skip-gram, predict words from their neighbours or the reverse, cheaply
      learning vectors that solve syntactic and semantic analogies.
    cites: []
  - id: "1310.4546"
    title: "Distributed Representations of Words and Phrases and their Compositionality"
    authors: [Tomas Mikolov, Ilya Sutskever, Kai Chen]
    published: "2013-10"
    area: language
    summary: >-
      Skip-gram training is costly and treats idioms as separate words. Negative sampling,
      discarding many frequent words and merging common phrases into tokens make training faster
      and give better vectors that combine meaningfully by addition.
    cites: ["1301.3781"]
  - id: "1406.1078"
    title: "Learning Phrase Representations using RNN Encoder-Decoder for Statistical Machine Translation"
    authors: [Kyunghyun Cho, Bart van Merrienboer, Caglar Gulcehre]
    published: "2014-06"
    area: language
    summary: >-
      Phrase-based translation scores phrase pairs mostly by counting. A recurrent encoder and
      decoder with new gated units learn to map one phrase to another, and adding their scores
      improves an English-French translation system.
    cites: ["1310.4546"]
  - id: "1409.0473"
    title: "Neural Machine Translation by Jointly Learning to Align and Translate"
    authors: [Dzmitry Bahdanau, Kyunghyun Cho, Yoshua Bengio]
    published: "2014-09"
    area: language
    summary: >-
      Squeezing a whole sentence into one vector hurts neural translation of long inputs. An
      attention mechanism lets the decoder weigh source words at every step, handling long
      sentences better and approaching phrase-based systems.
    cites: ["1406.1078"]
  - id: "1409.3215"
    title: "Sequence to Sequence Learning with Neural Networks"
    authors: [Ilya Sutskever, Oriol Vinyals, Quoc V. Le]
    published: "2014-09"
    area: language
    summary: >-
      Standard deep networks need inputs and outputs of fixed size. One deep LSTM reads a reversed
      source sentence and another writes its translation, beating a phrase-based English-French
      baseline even on long sentences.
    cites: ["1406.1078", "1409.0473"]
  - id: "1508.07909"
    title: "Neural Machine Translation of Rare Words with Subword Units"
    authors: [Rico Sennrich, Barry Haddow, Alexandra Birch]
    published: "2015-08"
    area: language
    summary: >-
      A fixed vocabulary leaves neural translators unable to produce rare words. Splitting words
      into subword pieces with byte pair encoding opens the vocabulary and beats dictionary
      fallback on English-German and English-Russian translation.
    cites: ["1406.1078", "1409.0473", "1409.3215"]
  - id: "1609.08144"
    title: "Google's Neural Machine Translation System: Bridging the Gap between Human and Machine Translation"
    authors: [Yonghui Wu, Mike Schuster, Zhifeng Chen]
    published: "2016-09"
    area: language
    summary: >-
      Neural translation was too slow and brittle for production. Deep residual LSTMs with
      attention, wordpiece tokens and quantized inference make it practical, cutting human-rated
      errors by about 60 percent against a phrase-based system.
    cites: ["1406.1078", "1409.0473", "1409.3215", "1508.07909", "1512.03385"]
  - id: "1701.06538"
    title: "Outrageously Large Neural Networks: The Sparsely-Gated Mixture-of-Experts Layer"
    authors: [Noam Shazeer, Azalia Mirhoseini, Krzysztof Maziarz]
    published: "2017-01"
    area: language
    summary: >-
      Adding parameters normally raises the cost of processing every example. A learned gate
      routes each token to a few of thousands of expert networks, greatly expanding capacity and
      improving language modelling and translation at modest cost.
    cites: ["1409.0473", "1409.3215", "1609.08144"]
  - id: "1704.00051"
    title: "Reading Wikipedia to Answer Open-Domain Questions"
    authors: [Danqi Chen, Adam Fisch, Jason Weston]
    published: "2017-04"
    area: language
    summary: >-
      Reading comprehension models assume the relevant passage is already given. DrQA first finds
      Wikipedia articles by term matching, then extracts answer spans with a recurrent reader,
      answering open questions across several benchmarks with one system.
    cites: ["1409.0473"]
  - id: "1706.03762"
    title: "Attention Is All You Need"
    authors: [Ashish Vaswani, Noam Shazeer, Niki Parmar]
    published: "2017-06"
    area: language
    summary: >-
      Recurrent sequence models process tokens one by one, which limits parallel training. The
      Transformer replaces recurrence with multi-head self-attention and position encodings,
      setting translation records while needing far less training time.
    cites: ["1406.1078", "1409.0473", "1409.3215", "1508.07909", "1512.00567", "1512.03385", "1609.08144", "1701.06538"]
  - id: "1801.06146"
    title: "Universal Language Model Fine-tuning for Text Classification"
    authors: [Jeremy Howard, Sebastian Ruder]
    published: "2018-01"
    area: language
    summary: >-
      Text classifiers were mostly trained from scratch for each task. ULMFiT adapts a pre-trained
      LSTM language model using per-layer learning rates and gradual unfreezing, lowering error on
      six datasets and working with few labels.
    cites: ["1310.4546", "1502.03167", "1512.03385"]
  - id: "1802.05365"
    title: "Deep contextualized word representations"
    authors: [Matthew E. Peters, Mark Neumann, Mohit Iyyer]
    published: "2018-02"
    area: language
    summary: >-
      Static embeddings give a word the same vector in every context. ELMo mixes the layers of a
      pre-trained bidirectional LSTM language model into context-dependent features, improving the
      best systems on six language tasks.
    cites: ["1310.4546"]
  - id: "1810.04805"
    title: "BERT: Pre-training of Deep Bidirectional Transformers for Language Understanding"
    authors: [Jacob Devlin, Ming-Wei Chang, Kenton Lee]
    published: "2018-10"
    area: language
    summary: >-
      Left-to-right pre-training sees only half of a word's context. BERT trains a Transformer
      encoder to recover masked tokens and recognise consecutive sentences, then sets records on
      eleven language tasks after simple fine-tuning.
    cites: ["1310.4546", "1609.08144", "1706.03762", "1801.06146", "1802.05365"]
  - id: "1906.00300"
    title: "Latent Retrieval for Weakly Supervised Open Domain Question Answering"
    authors: [Kenton Lee, Ming-Wei Chang, Kristina Toutanova]
    published: "2019-06"
    area: language
    summary: >-
      Open-domain question answering relied on fixed keyword search. ORQA pre-trains a dense
      retriever to match sentences with their contexts, then trains it with a reader from answers
      alone, beating BM25 on genuine information-seeking questions.
    cites: ["1704.00051", "1802.05365", "1810.04805"]
  - id: "1906.08237"
    title: "XLNet: Generalized Autoregressive Pretraining for Language Understanding"
    authors: [Zhilin Yang, Zihang Dai, Yiming Yang]
    published: "2019-06"
    area: language
    summary: >-
      Masked pre-training uses artificial tokens and predicts hidden words independently. XLNet
      instead predicts tokens autoregressively in random orders with two attention streams,
      keeping context from both sides and beating BERT on twenty tasks.
    cites: ["1706.03762", "1801.06146", "1802.05365", "1810.04805"]
  - id: "1907.11692"
    title: "RoBERTa: A Robustly Optimized BERT Pretraining Approach"
    authors: [Yinhan Liu, Myle Ott, Naman Goyal]
    published: "2019-07"
    area: language
    summary: >-
      Gains from new pre-training objectives are confounded with training budgets. Retraining BERT
      for longer with more data, larger batches, dynamic masking and no next-sentence loss matches
      or beats its successors on major benchmarks.
    cites: ["1508.07909", "1706.03762", "1801.06146", "1802.05365", "1810.04805", "1906.08237"]
  - id: "1910.10683"
    title: "Exploring the Limits of Transfer Learning with a Unified Text-to-Text Transformer"
    authors: [Colin Raffel, Noam Shazeer, Adam Roberts]
    published: "2019-10"
    area: language
    summary: >-
      Transfer learning methods for language were hard to compare. T5 casts every task as text
      generation, tests objectives, architectures and datasets under one setup, and scales the
      best recipe to leading results with eleven billion parameters.
    cites: ["1409.3215", "1706.03762", "1801.06146", "1802.05365", "1810.04805", "1906.08237", "1907.11692"]
  - id: "1910.13461"
    title: "BART: Denoising Sequence-to-Sequence Pre-training for Natural Language Generation, Translation, and Comprehension"
    authors: [Mike Lewis, Yinhan Liu, Naman Goyal]
    published: "2019-10"
    area: language
    summary: >-
      Masked encoders are poorly suited to generating text. BART pre-trains an encoder-decoder to
      restore documents with missing spans and shuffled sentences, equalling RoBERTa on
      understanding tasks and advancing summarization, dialogue and abstractive question
      answering.
    cites: ["1301.3781", "1706.03762", "1802.05365", "1810.04805", "1906.08237", "1907.11692"]
  - id: "2001.08361"
    title: "Scaling Laws for Neural Language Models"
    authors: [Jared Kaplan, Sam McCandlish, Tom Henighan]
    published: "2020-01"
    area: language
    summary: >-
      It was unclear how best to spend compute on language models. Many training runs reveal that
      loss follows power laws in parameters, data and compute, suggesting very large models
      stopped well before convergence.
    cites: ["1508.07909", "1706.03762", "1810.04805", "1905.11946", "1906.08237", "1907.11692"]
  - id: "2002.08909"
    title: "REALM: Retrieval-Augmented Language Model Pre-Training"
    authors: [Kelvin Guu, Kenton Lee, Zora Tung]
    published: "2020-02"
    area: language
    summary: >-
      Facts stored in model weights are hard to inspect or extend. REALM learns a document
      retriever during masked language pre-training, rewarding passages that help prediction, and
      beats much larger models at open-domain question answering.
    cites: ["1704.00051", "1810.04805", "1906.00300", "1907.11692", "1910.10683"]
  - id: "2004.04906"
    title: "Dense Passage Retrieval for Open-Domain Question Answering"
    authors: [Vladimir Karpukhin, Barlas Oguz, Sewon Min]
    published: "2020-04"
    area: language
    summary: >-
      Keyword search misses passages that phrase an answer differently. Two BERT encoders trained
      with in-batch negatives embed questions and passages for nearest-neighbour search, clearly
      beating BM25 and raising accuracy on open-domain question answering.
    cites: ["1704.00051", "1810.04805", "1906.00300", "1910.10683", "2002.08909"]
  - id: "2005.11401"
    title: "Retrieval-Augmented Generation for Knowledge-Intensive NLP Tasks"
    authors: [Patrick Lewis, Ethan Perez, Aleksandra Piktus]
    published: "2020-05"
    area: language
    summary: >-
      Text generators invent facts and their knowledge is hard to update. RAG fine-tunes a dense
      Wikipedia retriever together with a BART generator, treating passages as latent variables,
      which improves open-domain answers and makes generations more factual.
    cites: ["1704.00051", "1810.04805", "1906.00300", "1910.10683", "1910.13461", "2002.08909", "2004.04906"]
  - id: "2005.14165"
    title: "Language Models are Few-Shot Learners"
    authors: [Tom B. Brown, Benjamin Mann, Nick Ryder]
    published: "2020-05"
    area: language
    summary: >-
      Fine-tuning needs a labelled dataset for every new task. GPT-3, a 175-billion-parameter
      language model, performs many tasks from a few examples in its prompt without weight
      updates, and this ability grows with model size.
    cites: ["1703.03400", "1706.03762", "1810.04805", "1906.08237", "1907.11692", "1910.10683", "2001.08361", "2005.11401"]
  - id: "2007.01282"
    title: "Leveraging Passage Retrieval with Generative Models for Open Domain Question Answering"
    authors: [Gautier Izacard, Edouard Grave]
    published: "2020-07"
    area: language
    summary: >-
      Extractive readers struggle to combine evidence from many passages. Fusion-in-Decoder
      encodes each retrieved passage separately and lets one decoder attend to them all, leading
      question answering benchmarks and improving as passages are added.
    cites: ["1704.00051", "1810.04805", "1906.00300", "1910.10683", "2002.08909", "2004.04906", "2005.11401", "2005.14165"]
  - id: "2009.01325"
    title: "Learning to summarize from human feedback"
    authors: [Nisan Stiennon, Long Ouyang, Jeff Wu]
    published: "2020-09"
    area: language
    summary: >-
      Imitating reference summaries does not optimise what readers actually value. A reward model
      learned from human comparisons guides reinforcement learning of a summarizer, whose outputs
      people prefer to human references and to larger supervised models.
    cites: ["1506.02438", "1706.03741", "1706.03762", "1707.06347", "1910.10683", "2005.14165"]
  - id: "2106.09685"
    title: "LoRA: Low-Rank Adaptation of Large Language Models"
    authors: [Edward J. Hu, Yelong Shen, Phillip Wallis]
    published: "2021-06"
    area: language
    summary: >-
      Storing a fully fine-tuned large model per task is expensive. LoRA freezes the original
      weights and learns small low-rank updates, matching full fine-tuning with a tiny share of
      trainable parameters and no added inference delay.
    cites: ["1706.03762", "1810.04805", "1907.11692", "2005.14165"]
  - id: "2109.01652"
    title: "Finetuned Language Models Are Zero-Shot Learners"
    authors: [Jason Wei, Maarten Bosma, Vincent Y. Zhao]
    published: "2021-09"
    area: language
    summary: >-
      Large language models do much worse when prompts contain no examples. FLAN fine-tunes one on
      over sixty datasets phrased as instructions, beating zero-shot GPT-3 on most held-out tasks,
      though the benefit appears only at scale.
    cites: ["1802.05365", "1810.04805", "1910.10683", "2005.14165"]
  - id: "2110.08207"
    title: "Multitask Prompted Training Enables Zero-Shot Task Generalization"
    authors: [Victor Sanh, Albert Webson, Colin Raffel]
    published: "2021-10"
    area: language
    summary: >-
      Zero-shot ability may come from tasks hidden in pre-training text. T0 makes this explicit by
      training an encoder-decoder on many datasets with varied prompt templates, often beating far
      larger models on unseen tasks.
    cites: ["1910.10683", "2005.14165", "2109.01652"]
  - id: "2110.14168"
    title: "Training Verifiers to Solve Math Word Problems"
    authors: [Karl Cobbe, Vineet Kosaraju, Mohammad Bavarian]
    published: "2021-10"
    area: language
    summary: >-
      One slip can derail a language model's multi-step arithmetic. This work releases the GSM8K
      word problems and trains a verifier to choose among sampled solutions, gaining about as much
      as a thirtyfold larger fine-tuned model.
    cites: ["2001.08361", "2005.14165"]
  - id: "2112.04426"
    title: "Improving language models by retrieving from trillions of tokens"
    authors: [Sebastian Borgeaud, Arthur Mensch, Jordan Hoffmann]
    published: "2021-12"
    area: language
    summary: >-
      Memorising more text usually demands more parameters. RETRO retrieves neighbours for each
      text chunk from a huge database and reads them through cross-attention, rivalling GPT-3 at
      language modelling with a model about 25 times smaller.
    cites: ["1706.03762", "1810.04805", "2001.08361", "2002.08909", "2004.04906", "2005.11401", "2005.14165", "2007.01282"]
  - id: "2201.11903"
    title: "Chain-of-Thought Prompting Elicits Reasoning in Large Language Models"
    authors: [Jason Wei, Xuezhi Wang, Dale Schuurmans]
    published: "2022-01"
    area: language
    summary: >-
      Scale alone leaves language models weak at multi-step problems. Prompting with a few worked
      examples that spell out intermediate steps sharply improves arithmetic, commonsense and
      symbolic reasoning, but only in sufficiently large models.
    cites: ["1802.05365", "1810.04805", "2001.08361", "2005.14165", "2109.01652", "2110.14168"]
  - id: "2203.02155"
    title: "Training language models to follow instructions with human feedback"
    authors: [Long Ouyang, Jeff Wu, Xu Jiang]
    published: "2022-03"
    area: language
    summary: >-
      Next-word prediction does not teach a model to do what users want. InstructGPT combines
      supervised demonstrations with reinforcement learning from ranked outputs, and raters prefer
      its small version to a GPT-3 a hundred times larger.
    cites: ["1706.03741", "1707.06347", "2005.14165", "2009.01325", "2109.01652", "2110.08207"]
  - id: "2203.11171"
    title: "Self-Consistency Improves Chain of Thought Reasoning in Language Models"
    authors: [Xuezhi Wang, Jason Wei, Dale Schuurmans]
    published: "2022-03"
    area: language
    summary: >-
      Greedy decoding commits to one reasoning chain that may be wrong. Sampling many chains and
      taking a majority vote over their final answers substantially raises arithmetic and
      commonsense accuracy without any extra training.
    cites: ["2005.14165", "2110.14168", "2201.11903"]
  - id: "2203.14465"
    title: "STaR: Bootstrapping Reasoning With Reasoning"
    authors: [Eric Zelikman, Yuhuai Wu]
    published: "2022-03"
    area: language
    summary: >-
      Human-written rationales are expensive to collect at scale. STaR repeatedly fine-tunes a
      model on its own rationales that reach correct answers, hinting the answer after failures,
      and rivals a much larger model on commonsense questions.
    cites: ["2005.14165", "2110.14168", "2201.11903"]
  - id: "2203.15556"
    title: "Training Compute-Optimal Large Language Models"
    authors: [Jordan Hoffmann, Sebastian Borgeaud, Arthur Mensch]
    published: "2022-03"
    area: language
    summary: >-
      Large language models had grown much faster than their training data. Hundreds of runs show
      that parameters and tokens should grow in equal proportion, and the resulting Chinchilla
      beats the four times larger Gopher at equal compute.
    cites: ["1706.03762", "1910.10683", "2001.08361", "2005.14165", "2112.04426"]
  - id: "2204.02311"
    title: "PaLM: Scaling Language Modeling with Pathways"
    authors: [Aakanksha Chowdhery, Sharan Narang, Jacob Devlin]
    published: "2022-04"
    area: language
    summary: >-
      The limits of few-shot learning at greater scale were unknown. PaLM, a dense
      540-billion-parameter Transformer trained efficiently across thousands of chips, sets
      few-shot records and shows large gains in reasoning, code and multilingual tasks.
    cites: ["1706.03762", "1810.04805", "1910.10683", "2001.08361", "2005.14165", "2110.14168", "2201.11903", "2203.15556"]
  - id: "2205.11916"
    title: "Large Language Models are Zero-Shot Reasoners"
    authors: [Takeshi Kojima, Shixiang Shane Gu, Machel Reid]
    published: "2022-05"
    area: language
    summary: >-
      Chain-of-thought prompting relied on handwritten examples for each task. Simply asking the
      model to think step by step, then extracting its answer, greatly improves zero-shot accuracy
      on arithmetic, symbolic and logical reasoning benchmarks.
    cites: ["2005.14165", "2110.14168", "2201.11903", "2203.02155", "2203.11171", "2204.02311"]
  - id: "2210.03629"
    title: "ReAct: Synergizing Reasoning and Acting in Language Models"
    authors: [Shunyu Yao, Jeffrey Zhao, Dian Yu]
    published: "2022-10"
    area: language
    summary: >-
      Reasoning without outside information invites made-up facts, while acting without reasoning
      lacks planning. ReAct prompts a model to alternate thoughts with actions such as search,
      reducing hallucination and beating trained agents on two interactive benchmarks.
    cites: ["2005.11401", "2005.14165", "2201.11903", "2203.11171", "2203.14465", "2204.02311", "2205.11916"]
  - id: "2210.11416"
    title: "Scaling Instruction-Finetuned Language Models"
    authors: [Hyung Won Chung, Le Hou, Shayne Longpre]
    published: "2022-10"
    area: language
    summary: >-
      How instruction tuning behaves at scale was unclear. Fine-tuning PaLM and T5 on about 1,800
      tasks, including step-by-step rationales, improves held-out benchmarks across model sizes,
      with the rationales proving necessary to preserve reasoning.
    cites: ["1910.10683", "2005.14165", "2109.01652", "2110.08207", "2201.11903", "2203.02155", "2203.11171", "2204.02311", "2205.11916"]
  - id: "2212.08073"
    title: "Constitutional AI: Harmlessness from AI Feedback"
    authors: [Yuntao Bai, Saurav Kadavath, Sandipan Kundu]
    published: "2022-12"
    area: language
    summary: >-
      Making assistants harmless takes many human labels. Here a model revises its own replies
      against written principles and supplies preference labels for reinforcement learning,
      producing an assistant that is less harmful without becoming evasive.
    cites: ["1706.03741", "2009.01325", "2201.11903", "2203.02155", "2205.11916"]
  - id: "2212.10560"
    title: "Self-Instruct: Aligning Language Models with Self-Generated Instructions"
    authors: [Yizhong Wang, Yeganeh Kordi, Swaroop Mishra]
    published: "2022-12"
    area: language
    summary: >-
      Human-written instruction data is scarce and narrow. Starting from a small seed set, a model
      invents and filters its own tasks and answers, and fine-tuning on them brings GPT-3 close to
      an early InstructGPT.
    cites: ["1910.10683", "2005.14165", "2109.01652", "2110.08207", "2203.02155", "2210.11416"]
  - id: "2302.13971"
    title: "LLaMA: Open and Efficient Foundation Language Models"
    authors: [Hugo Touvron, Thibaut Lavril, Gautier Izacard]
    published: "2023-02"
    area: language
    summary: >-
      Leading language models were costly to serve and relied on private data. LLaMA trains
      smaller models on a trillion or more public tokens, and its 13-billion-parameter version
      beats GPT-3 on most benchmarks.
    cites: ["1508.07909", "1706.03762", "1910.10683", "2001.08361", "2005.14165", "2203.15556", "2204.02311", "2210.11416"]
  - id: "2305.10601"
    title: "Tree of Thoughts: Deliberate Problem Solving with Large Language Models"
    authors: [Shunyu Yao, Dian Yu, Jeffrey Zhao]
    published: "2023-05"
    area: language
    summary: >-
      Left-to-right generation cannot explore alternatives or undo early mistakes. Tree of
      Thoughts searches over partial solutions that the model itself proposes and rates, greatly
      improving results on number puzzles, crosswords and constrained writing.
    cites: ["2005.14165", "2201.11903", "2203.11171", "2204.02311", "2210.03629"]
  - id: "2305.18290"
    title: "Direct Preference Optimization: Your Language Model is Secretly a Reward Model"
    authors: [Rafael Rafailov, Archit Sharma, Eric Mitchell]
    published: "2023-05"
    area: language
    summary: >-
      Reinforcement learning from human preferences is complicated and unstable. DPO rewrites the
      reward in terms of the policy, turning alignment into a classification loss on preference
      pairs that matches or beats PPO-based training.
    cites: ["1706.03741", "1707.06347", "2005.14165", "2009.01325", "2203.02155", "2212.08073", "2302.13971"]
  - id: "2310.11511"
    title: "Self-RAG: Learning to Retrieve, Generate, and Critique through Self-Reflection"
    authors: [Akari Asai, Zeqiu Wu, Yizhong Wang]
    published: "2023-10"
    area: language
    summary: >-
      Always retrieving a fixed number of passages can add irrelevant context. Self-RAG trains a
      model to emit special tokens that decide when to retrieve and judge evidence and output,
      improving factuality and citation accuracy.
    cites: ["1707.06347", "2002.08909", "2005.11401", "2203.02155"]
  - id: "1311.2524"
    title: "Rich feature hierarchies for accurate object detection and semantic segmentation"
    authors: [Ross Girshick, Jeff Donahue, Trevor Darrell]
    published: "2013-11"
    area: vision
    summary: >-
      Object detection with hand-designed features had stopped improving. R-CNN classifies
      candidate regions with a convolutional network pre-trained on ImageNet and fine-tuned for
      detection, raising accuracy on PASCAL VOC by a wide margin.
    cites: []
  - id: "1312.6114"
    title: "Auto-Encoding Variational Bayes"
    authors: [Diederik P. Kingma, Max Welling]
    published: "2013-12"
    area: vision
    summary: >-
      Latent-variable models are hard to fit when their posteriors are intractable. Training an
      encoder and decoder on a variational bound with reparameterized sampling allows ordinary
      gradient descent and yields efficient generative models of images.
    cites: []
  - id: "1405.0312"
    title: "Microsoft COCO: Common Objects in Context"
    authors: [Tsung-Yi Lin, Michael Maire, Serge Belongie]
    published: "2014-05"
    area: vision
    summary: >-
      Recognition datasets mostly showed isolated objects in typical views. COCO gathers cluttered
      everyday scenes with crowdsourced outlines for each object instance, providing a large and
      harder benchmark for detection and segmentation in context.
    cites: ["1311.2524"]
  - id: "1406.2661"
    title: "Generative Adversarial Networks"
    authors: [Ian J. Goodfellow, Jean Pouget-Abadie, Mehdi Mirza]
    published: "2014-06"
    area: vision
    summary: >-
      Deep generative models relied on awkward likelihood approximations or Markov chains.
      Training a generator to fool a discriminator that separates real from generated data needs
      only backpropagation and produces plausible digits and faces.
    cites: ["1312.6114"]
  - id: "1409.1556"
    title: "Very Deep Convolutional Networks for Large-Scale Image Recognition"
    authors: [Karen Simonyan, Andrew Zisserman]
    published: "2014-09"
    area: vision
    summary: >-
      The effect of depth on image recognition had not been isolated. Stacking small
      three-by-three convolutions into networks of up to nineteen layers markedly improves
      ImageNet accuracy and gives features that transfer well to other datasets.
    cites: ["1311.2524"]
  - id: "1409.4842"
    title: "Going Deeper with Convolutions"
    authors: [Christian Szegedy, Wei Liu, Yangqing Jia]
    published: "2014-09"
    area: vision
    summary: >-
      Simply enlarging convolutional networks wastes computation and invites overfitting.
      Inception modules run filters of several sizes in parallel behind cheap channel reductions,
      letting the 22-layer GoogLeNet win the 2014 ImageNet classification and detection
      challenges.
    cites: ["1311.2524"]
  - id: "1411.4038"
    title: "Fully Convolutional Networks for Semantic Segmentation"
    authors: [Jonathan Long, Evan Shelhamer, Trevor Darrell]
    published: "2014-11"
    area: vision
    summary: >-
      Labelling every pixel used to require slow patch-based pipelines. Converting classifiers
      into fully convolutional networks with learned upsampling and skip connections allows
      end-to-end training, giving more accurate segmentation at much higher speed.
    cites: ["1311.2524", "1409.1556", "1409.4842"]
  - id: "1502.03167"
    title: "Batch Normalization: Accelerating Deep Network Training by Reducing Internal Covariate Shift"
    authors: [Sergey Ioffe, Christian Szegedy]
    published: "2015-02"
    area: vision
    summary: >-
      Deep networks train slowly and are sensitive to initialization. Normalizing activations with
      mini-batch statistics permits much larger learning rates, reaching the same ImageNet
      accuracy in far fewer steps and then surpassing the baseline.
    cites: ["1409.4842"]
  - id: "1503.03585"
    title: "Deep Unsupervised Learning using Nonequilibrium Thermodynamics"
    authors: [Jascha Sohl-Dickstein, Eric A. Weiss, Niru Maheswaranathan]
    published: "2015-03"
    area: vision
    summary: >-
      Generative models tend to be either flexible or tractable, rarely both. Gradually turning
      data into noise and learning to reverse each small step gives a diffusion model that
      supports sampling, likelihood evaluation and image inpainting.
    cites: ["1312.6114", "1406.2661"]
  - id: "1504.08083"
    title: "Fast R-CNN"
    authors: [Ross Girshick]
    published: "2015-04"
    area: vision
    summary: >-
      Running a network separately on every candidate region makes detection slow. Fast R-CNN
      pools region features from one shared feature map and learns classes and boxes jointly,
      improving accuracy while greatly speeding training and testing.
    cites: ["1311.2524", "1405.0312", "1409.1556"]
  - id: "1505.04597"
    title: "U-Net: Convolutional Networks for Biomedical Image Segmentation"
    authors: [Olaf Ronneberger, Philipp Fischer, Thomas Brox]
    published: "2015-05"
    area: vision
    summary: >-
      Biomedical segmentation offers very few annotated images. U-Net links a downsampling path to
      a mirrored upsampling path through skip connections and trains with heavy elastic
      augmentation, leading challenges on neuronal structure and cell segmentation.
    cites: ["1311.2524", "1409.1556", "1411.4038"]
  - id: "1505.05192"
    title: "Unsupervised Visual Representation Learning by Context Prediction"
    authors: [Carl Doersch, Abhinav Gupta, Alexei A. Efros]
    published: "2015-05"
    area: vision
    summary: >-
      Learning visual features usually depends on costly labels. A network trained to tell where
      one image patch lies relative to another learns object-level features that improve detection
      over random initialization and support unsupervised object discovery.
    cites: ["1310.4546", "1311.2524", "1502.03167"]
  - id: "1506.01497"
    title: "Faster R-CNN: Towards Real-Time Object Detection with Region Proposal Networks"
    authors: [Shaoqing Ren, Kaiming He, Ross Girshick]
    published: "2015-06"
    area: vision
    summary: >-
      Generating candidate regions had become the slowest part of detection. A small network
      proposes boxes from anchors on features shared with the detector, making proposals almost
      free and reaching leading accuracy at several frames per second.
    cites: ["1311.2524", "1409.1556", "1411.4038", "1504.08083"]
  - id: "1506.02640"
    title: "You Only Look Once: Unified, Real-Time Object Detection"
    authors: [Joseph Redmon, Santosh Divvala, Ross Girshick]
    published: "2015-06"
    area: vision
    summary: >-
      Multi-stage detectors are too slow for live video. YOLO predicts boxes and classes on a grid
      in one network pass, running in real time with fewer background mistakes but less precise
      localization than region-based detectors.
    cites: ["1311.2524", "1409.4842", "1504.08083", "1506.01497"]
  - id: "1511.06434"
    title: "Unsupervised Representation Learning with Deep Convolutional Generative Adversarial Networks"
    authors: [Alec Radford, Luke Metz, Soumith Chintala]
    published: "2015-11"
    area: vision
    summary: >-
      Convolutional adversarial networks were notoriously unstable to train. Design rules such as
      strided convolutions and batch normalization stabilize them, giving convincing images,
      features useful for classification and a latent space that supports vector arithmetic.
    cites: ["1310.4546", "1312.6114", "1406.2661", "1502.03167", "1503.03585"]
  - id: "1512.00567"
    title: "Rethinking the Inception Architecture for Computer Vision"
    authors: [Christian Szegedy, Vincent Vanhoucke, Sergey Ioffe]
    published: "2015-12"
    area: vision
    summary: >-
      Scaling up image classifiers naively squanders computation. Factorizing large convolutions
      into smaller ones and regularizing with label smoothing produces Inception-v3, which lowers
      ImageNet error substantially with a modest budget of parameters and operations.
    cites: ["1311.2524", "1409.1556", "1409.4842", "1411.4038", "1502.03167"]
  - id: "1512.02325"
    title: "SSD: Single Shot MultiBox Detector"
    authors: [Wei Liu, Dragomir Anguelov, Dumitru Erhan]
    published: "2015-12"
    area: vision
    summary: >-
      Fast object detectors gave up considerable accuracy. SSD scores and adjusts default boxes on
      feature maps of several resolutions in a single pass, matching proposal-based detectors in
      accuracy while running in real time.
    cites: ["1311.2524", "1409.1556", "1411.4038", "1504.08083", "1506.01497", "1506.02640"]
  - id: "1512.03385"
    title: "Deep Residual Learning for Image Recognition"
    authors: [Kaiming He, Xiangyu Zhang, Shaoqing Ren]
    published: "2015-12"
    area: vision
    summary: >-
      Adding layers to plain networks eventually worsens even training error. Identity shortcuts
      let each block learn only a correction to its input, making 152-layer networks trainable and
      winning the 2015 ImageNet and COCO challenges.
    cites: ["1405.0312", "1409.1556", "1409.4842", "1411.4038", "1502.03167", "1504.08083", "1506.01497"]
  - id: "1606.00915"
    title: "DeepLab: Semantic Image Segmentation with Deep Convolutional Nets, Atrous Convolution, and Fully Connected CRFs"
    authors: [Liang-Chieh Chen, George Papandreou, Iasonas Kokkinos]
    published: "2016-06"
    area: vision
    summary: >-
      Downsampling in classification networks blurs the boundaries that segmentation needs.
      DeepLab uses dilated convolutions at several rates and refines predictions with a dense
      conditional random field, achieving leading results on PASCAL VOC and other benchmarks.
    cites: ["1311.2524", "1405.0312", "1409.1556", "1411.4038", "1512.03385"]
  - id: "1608.06993"
    title: "Densely Connected Convolutional Networks"
    authors: [Gao Huang, Zhuang Liu]
    published: "2016-08"
    area: vision
    summary: >-
      Signals and gradients fade as they cross many layers. DenseNet feeds each layer the
      concatenated outputs of all earlier layers in its block, encouraging feature reuse and
      matching residual networks with far fewer parameters.
    cites: ["1409.4842", "1502.03167", "1512.00567", "1512.03385"]
  - id: "1611.05431"
    title: "Aggregated Residual Transformations for Deep Neural Networks"
    authors: [Saining Xie, Ross Girshick, Piotr Dollár]
    published: "2016-11"
    area: vision
    summary: >-
      Multi-branch networks work well but need intricate manual design. ResNeXt repeats a residual
      block made of many identical parallel branches, and adding branches improves recognition
      more than adding depth or width at equal cost.
    cites: ["1409.1556", "1409.4842", "1502.03167", "1506.01497", "1512.00567", "1512.03385"]
  - id: "1611.07004"
    title: "Image-to-Image Translation with Conditional Adversarial Networks"
    authors: [Phillip Isola, Jun-Yan Zhu, Tinghui Zhou]
    published: "2016-11"
    area: vision
    summary: >-
      Each image translation task used to need its own loss. Pix2pix trains a U-Net generator
      against a patch discriminator on paired examples, giving one recipe that turns sketches,
      label maps and grayscale pictures into realistic photos.
    cites: ["1406.2661", "1411.4038", "1502.03167", "1505.04597", "1511.06434"]
  - id: "1612.03144"
    title: "Feature Pyramid Networks for Object Detection"
    authors: [Tsung-Yi Lin, Piotr Dollár, Ross Girshick]
    published: "2016-12"
    area: vision
    summary: >-
      Detecting objects of many sizes with image pyramids is expensive. A top-down pathway with
      lateral connections builds semantically strong features at every resolution inside one
      network, improving COCO detection at little extra cost.
    cites: ["1405.0312", "1411.4038", "1504.08083", "1505.04597", "1506.01497", "1512.02325", "1512.03385"]
  - id: "1703.06870"
    title: "Mask R-CNN"
    authors: [Kaiming He, Georgia Gkioxari, Piotr Dollár]
    published: "2017-03"
    area: vision
    summary: >-
      Instance segmentation must both find objects and outline each one. Adding a mask branch and
      precisely aligned region features to Faster R-CNN gives a simple system that leads COCO in
      segmentation, detection and human keypoints.
    cites: ["1405.0312", "1411.4038", "1504.08083", "1506.01497", "1512.03385", "1611.05431", "1612.03144"]
  - id: "1703.10593"
    title: "Unpaired Image-to-Image Translation using Cycle-Consistent Adversarial Networks"
    authors: [Jun-Yan Zhu, Taesung Park, Phillip Isola]
    published: "2017-03"
    area: vision
    summary: >-
      Matched image pairs are unavailable for many translation tasks. CycleGAN learns adversarial
      mappings in both directions and requires a round trip to restore the original, convincingly
      changing styles, seasons and object appearance from unpaired collections.
    cites: ["1406.2661", "1411.4038", "1511.06434", "1512.03385", "1611.07004"]
  - id: "1704.04861"
    title: "MobileNets: Efficient Convolutional Neural Networks for Mobile Vision Applications"
    authors: [Andrew G. Howard, Menglong Zhu, Bo Chen]
    published: "2017-04"
    area: vision
    summary: >-
      Accurate vision networks are too heavy for phones. MobileNets use depthwise separable
      convolutions with adjustable width and input resolution, cutting computation severalfold
      with small accuracy losses across classification, detection and other vision tasks.
    cites: ["1409.1556", "1409.4842", "1502.03167", "1506.01497", "1512.00567", "1512.02325", "1512.03385"]
  - id: "1708.02002"
    title: "Focal Loss for Dense Object Detection"
    authors: [Tsung-Yi Lin, Priya Goyal, Ross Girshick]
    published: "2017-08"
    area: vision
    summary: >-
      Easy background examples swamp the training of one-stage detectors. The focal loss shrinks
      the contribution of examples already classified well, allowing the simple RetinaNet to
      exceed two-stage detectors in accuracy while staying fast.
    cites: ["1405.0312", "1506.01497", "1506.02640", "1512.02325", "1512.03385", "1612.03144", "1703.06870"]
  - id: "1709.01507"
    title: "Squeeze-and-Excitation Networks"
    authors: [Jie Hu, Li Shen]
    published: "2017-09"
    area: vision
    summary: >-
      Convolutions model relations between channels only locally and implicitly. A lightweight
      block pools global context and uses it to reweight each channel, improving many
      architectures at little cost and winning the 2017 ImageNet classification challenge.
    cites: ["1409.1556", "1409.4842", "1502.03167", "1512.03385", "1611.05431", "1704.04861"]
  - id: "1711.00937"
    title: "Neural Discrete Representation Learning"
    authors: [Aaron van den Oord, Oriol Vinyals, Koray Kavukcuoglu]
    published: "2017-11"
    area: vision
    summary: >-
      Variational autoencoders with strong decoders often ignore their latent variables. VQ-VAE
      snaps encoder outputs to a learned codebook and fits an autoregressive prior over the codes,
      avoiding collapse and generating coherent images, video and speech.
    cites: ["1312.6114", "1406.2661"]
  - id: "1807.03748"
    title: "Representation Learning with Contrastive Predictive Coding"
    authors: [Aaron van den Oord, Yazhe Li, Oriol Vinyals]
    published: "2018-07"
    area: vision
    summary: >-
      Reconstructing raw data spends model capacity on irrelevant detail. Contrastive predictive
      coding instead learns to pick the true future representation from negative samples, giving
      useful features for images, speech, text and reinforcement learning.
    cites: ["1301.3781", "1406.1078", "1505.05192", "1802.01561"]
  - id: "1809.11096"
    title: "Large Scale GAN Training for High Fidelity Natural Image Synthesis"
    authors: [Andrew Brock, Jeff Donahue, Karen Simonyan]
    published: "2018-09"
    area: vision
    summary: >-
      Adversarial networks struggled with datasets as varied as ImageNet. BigGAN greatly enlarges
      models and batches and truncates the input noise to trade diversity for fidelity, sharply
      improving class-conditional samples while documenting instabilities at scale.
    cites: ["1406.2661", "1502.03167", "1511.06434", "1512.03385"]
  - id: "1812.04948"
    title: "A Style-Based Generator Architecture for Generative Adversarial Networks"
    authors: [Tero Karras, Samuli Laine, Timo Aila]
    published: "2018-12"
    area: vision
    summary: >-
      Image generators offered little control over what they produce. StyleGAN maps latent codes
      to styles that modulate each layer and injects noise for fine detail, yielding more
      realistic faces with attributes controllable at separate scales.
    cites: ["1406.2661", "1409.1556", "1809.11096"]
  - id: "1905.11946"
    title: "EfficientNet: Rethinking Model Scaling for Convolutional Neural Networks"
    authors: [Mingxing Tan, Quoc V. Le]
    published: "2019-05"
    area: vision
    summary: >-
      Convolutional networks were usually enlarged along just one dimension. Growing depth, width
      and resolution together in fixed proportion from a searched baseline gives leading ImageNet
      accuracy with several times fewer parameters and operations.
    cites: ["1409.4842", "1512.00567", "1512.03385", "1608.06993", "1611.05431", "1704.04861", "1709.01507"]
  - id: "1911.05722"
    title: "Momentum Contrast for Unsupervised Visual Representation Learning"
    authors: [Kaiming He, Haoqi Fan, Yuxin Wu]
    published: "2019-11"
    area: vision
    summary: >-
      Contrastive learning needs many negative examples encoded consistently. MoCo keeps them in a
      queue filled by a slowly updated encoder, learning features without labels that beat
      supervised pre-training on several detection and segmentation tasks.
    cites: ["1502.03167", "1505.05192", "1506.01497", "1512.03385", "1703.06870", "1807.03748", "1810.04805"]
  - id: "2002.05709"
    title: "A Simple Framework for Contrastive Learning of Visual Representations"
    authors: [Ting Chen, Simon Kornblith, Mohammad Norouzi]
    published: "2020-02"
    area: vision
    summary: >-
      Contrastive image learning relied on special architectures or memory banks. SimCLR matches
      two augmented views using strong augmentations, a projection head and large batches, and a
      linear classifier on its widest network equals supervised ResNet-50.
    cites: ["1409.4842", "1502.03167", "1505.05192", "1512.03385", "1807.03748", "1911.05722"]
  - id: "2005.12872"
    title: "End-to-End Object Detection with Transformers"
    authors: [Nicolas Carion, Francisco Massa, Gabriel Synnaeve]
    published: "2020-05"
    area: vision
    summary: >-
      Detectors depend on hand-tuned anchors and duplicate removal. DETR predicts the whole set of
      objects with a Transformer trained through one-to-one matching, equalling Faster R-CNN on
      COCO and extending naturally to panoptic segmentation.
    cites: ["1405.0312", "1506.01497", "1512.03385", "1612.03144", "1703.06870", "1706.03762", "1708.02002"]
  - id: "2006.07733"
    title: "Bootstrap your own latent: A new approach to self-supervised Learning"
    authors: [Jean-Bastien Grill, Florian Strub, Florent Altché]
    published: "2020-06"
    area: vision
    summary: >-
      Contrastive methods depend on many negative pairs to avoid collapse. BYOL trains a network
      to predict its own moving average's representation of another augmented view, using no
      negatives yet beating contrastive methods on ImageNet.
    cites: ["1505.05192", "1509.02971", "1512.03385", "1807.03748", "1911.05722", "2002.05709"]
  - id: "2006.11239"
    title: "Denoising Diffusion Probabilistic Models"
    authors: [Jonathan Ho, Ajay Jain, Pieter Abbeel]
    published: "2020-06"
    area: vision
    summary: >-
      Diffusion models had not yet produced high-quality images. Training a U-Net to predict the
      added noise with a simplified objective, linked to score matching, yields samples that rival
      adversarial networks on CIFAR-10 and LSUN.
    cites: ["1312.6114", "1406.2661", "1503.03585", "1505.04597", "1706.03762", "1809.11096", "1812.04948"]
  - id: "2010.11929"
    title: "An Image is Worth 16x16 Words: Transformers for Image Recognition at Scale"
    authors: [Alexey Dosovitskiy, Lucas Beyer, Alexander Kolesnikov]
    published: "2020-10"
    area: vision
    summary: >-
      Image recognition was thought to need convolutions. The Vision Transformer treats image
      patches as tokens in a standard Transformer and, given enough pre-training data, matches or
      beats the best convolutional networks with less training compute.
    cites: ["1512.03385", "1706.03762", "1810.04805", "1911.05722", "2002.05709", "2005.12872", "2005.14165"]
  - id: "2103.00020"
    title: "Learning Transferable Visual Models From Natural Language Supervision"
    authors: [Alec Radford, Jong Wook Kim, Chris Hallacy]
    published: "2021-03"
    area: vision
    summary: >-
      Image classifiers recognise only the categories they were trained on. CLIP learns to match
      400 million web images with their captions, enabling zero-shot classification from text
      prompts that equals a supervised ResNet-50 on ImageNet.
    cites: ["1512.03385", "1706.03762", "1807.03748", "1905.11946", "2002.05709", "2005.14165", "2010.11929"]
  - id: "2103.14030"
    title: "Swin Transformer: Hierarchical Vision Transformer using Shifted Windows"
    authors: [Ze Liu, Yutong Lin, Yue Cao]
    published: "2021-03"
    area: vision
    summary: >-
      Global attention is too costly for high-resolution vision tasks. Swin attends within local
      windows that shift between layers and merges patches into a hierarchy, scaling linearly with
      image size and leading detection and segmentation benchmarks.
    cites: ["1405.0312", "1512.03385", "1612.03144", "1703.06870", "1706.03762", "1905.11946", "2010.11929"]
  - id: "2104.14294"
    title: "Emerging Properties in Self-Supervised Vision Transformers"
    authors: [Mathilde Caron, Hugo Touvron, Ishan Misra]
    published: "2021-04"
    area: vision
    summary: >-
      Supervised training may hide what vision Transformers can learn. DINO trains a student to
      match a moving-average teacher across crops without labels, producing attention maps that
      outline objects and features excellent for nearest-neighbour classification.
    cites: ["1706.03762", "1810.04805", "1911.05722", "2002.05709", "2006.07733", "2010.11929"]
  - id: "2105.05233"
    title: "Diffusion Models Beat GANs on Image Synthesis"
    authors: [Prafulla Dhariwal, Alex Nichol]
    published: "2021-05"
    area: vision
    summary: >-
      Diffusion models still trailed adversarial networks on hard image datasets. A better
      denoising architecture and sampling steered by classifier gradients let them surpass BigGAN
      in ImageNet sample quality while covering the data distribution more fully.
    cites: ["1406.2661", "1503.03585", "1711.00937", "1809.11096", "1812.04948", "2006.11239"]
  - id: "2111.06377"
    title: "Masked Autoencoders Are Scalable Vision Learners"
    authors: [Kaiming He, Xinlei Chen, Saining Xie]
    published: "2021-11"
    area: vision
    summary: >-
      Masked prediction had helped vision less than language. MAE hides three quarters of an
      image's patches, encodes only the rest and reconstructs pixels with a small decoder,
      training large Transformers quickly and transferring better than supervised pre-training.
    cites: ["1703.06870", "1706.03762", "1810.04805", "1911.05722", "2002.05709", "2005.14165", "2010.11929", "2104.14294"]
  - id: "2112.10752"
    title: "High-Resolution Image Synthesis with Latent Diffusion Models"
    authors: [Robin Rombach, Andreas Blattmann, Dominik Lorenz]
    published: "2021-12"
    area: vision
    summary: >-
      Diffusion over raw pixels is expensive to train and sample. Running it in an autoencoder's
      compressed space, with cross-attention for text or layout conditions, cuts the cost while
      giving strong generation, inpainting and super-resolution.
    cites: ["1312.6114", "1406.2661", "1503.03585", "1505.04597", "1706.03762", "1711.00937", "2006.11239", "2105.05233"]
  - id: "2304.02643"
    title: "Segment Anything"
    authors: [Alexander Kirillov, Eric Mintun, Nikhila Ravi]
    published: "2023-04"
    area: vision
    summary: >-
      Segmentation models were tied to particular tasks and datasets. A model prompted with points
      or boxes, trained on a billion masks that it helped annotate, segments unfamiliar objects
      and images zero-shot, often rivalling supervised systems.
    cites: ["1405.0312", "1708.02002", "2005.12872", "2005.14165", "2010.11929", "2103.00020", "2111.06377"]
  - id: "1207.4708"
    title: "The Arcade Learning Environment: An Evaluation Platform for General Agents"
    authors: [Marc G. Bellemare, Yavar Naddaf, Joel Veness]
    published: "2012-07"
    area: reinforcement
    summary: >-
      Agents tested on a few hand-picked problems reveal little about general competence. This
      platform exposes dozens of Atari 2600 games through one interface, with learning and
      planning baselines that leave ample room for progress.
    cites: []
  - id: "1312.5602"
    title: "Playing Atari with Deep Reinforcement Learning"
    authors: [Volodymyr Mnih, Koray Kavukcuoglu, David Silver]
    published: "2013-12"
    area: reinforcement
    summary: >-
      Reinforcement learning from images depended on hand-built features. A convolutional network
      trained by Q-learning with experience replay learns directly from screen pixels, beating
      earlier methods on six of seven Atari games with one architecture.
    cites: ["1207.4708"]
  - id: "1502.05477"
    title: "Trust Region Policy Optimization"
    authors: [John Schulman, Sergey Levine, Philipp Moritz]
    published: "2015-02"
    area: reinforcement
    summary: >-
      Large policy gradient steps can suddenly ruin performance. TRPO limits each update by the
      divergence between old and new policies, approximating a guaranteed improvement and reliably
      learning simulated locomotion and Atari games with little tuning.
    cites: ["1207.4708", "1312.5602"]
  - id: "1504.00702"
    title: "End-to-End Training of Deep Visuomotor Policies"
    authors: [Sergey Levine, Chelsea Finn, Trevor Darrell]
    published: "2015-04"
    area: reinforcement
    summary: >-
      Robot perception and control were usually engineered separately. Guided policy search trains
      one convolutional network from camera images to motor torques, and this joint training
      performs better on real manipulation tasks such as screwing on caps.
    cites: ["1312.5602", "1409.4842"]
  - id: "1506.02438"
    title: "High-Dimensional Continuous Control Using Generalized Advantage Estimation"
    authors: [John Schulman, Philipp Moritz, Sergey Levine]
    published: "2015-06"
    area: reinforcement
    summary: >-
      Noisy policy gradients demand huge numbers of samples. An exponentially weighted sum of
      temporal-difference errors trades a little bias for much lower variance and, with
      trust-region updates, teaches simulated robots to run and stand up.
    cites: ["1502.05477"]
  - id: "1509.02971"
    title: "Continuous control with deep reinforcement learning"
    authors: [Timothy P. Lillicrap, Jonathan J. Hunt, Alexander Pritzel]
    published: "2015-09"
    area: reinforcement
    summary: >-
      Deep Q-learning cannot easily maximise over continuous actions. DDPG trains a deterministic
      actor and a critic with replay and slowly moving target networks, solving over twenty
      simulated physics tasks, many directly from pixels.
    cites: ["1312.5602", "1502.03167", "1502.05477", "1504.00702"]
  - id: "1509.06461"
    title: "Deep Reinforcement Learning with Double Q-learning"
    authors: [Hado van Hasselt, Arthur Guez, David Silver]
    published: "2015-09"
    area: reinforcement
    summary: >-
      Deep Q-networks systematically overestimate the value of actions. Choosing the next action
      with the online network but evaluating it with the target network reduces this bias and
      gives markedly better scores on Atari games.
    cites: ["1207.4708"]
  - id: "1511.05952"
    title: "Prioritized Experience Replay"
    authors: [Tom Schaul, John Quan, Ioannis Antonoglou]
    published: "2015-11"
    area: reinforcement
    summary: >-
      Uniform replay wastes updates on transitions with little left to teach. Sampling transitions
      by their temporal-difference error, with importance weights to correct the bias, speeds
      learning and improves deep Q-networks on most Atari games.
    cites: ["1207.4708", "1312.5602", "1509.06461"]
  - id: "1511.06581"
    title: "Dueling Network Architectures for Deep Reinforcement Learning"
    authors: [Ziyu Wang]
    published: "2015-11"
    area: reinforcement
    summary: >-
      In many states the choice of action barely matters. Splitting a Q-network into a state-value
      stream and an action-advantage stream shares learning across actions, improving value
      estimates and setting new records on Atari.
    cites: ["1207.4708", "1504.00702", "1506.02438", "1509.06461", "1511.05952"]
  - id: "1602.01783"
    title: "Asynchronous Methods for Deep Reinforcement Learning"
    authors: [Volodymyr Mnih, Adrià Puigdomènech Badia, Mehdi Mirza]
    published: "2016-02"
    area: reinforcement
    summary: >-
      Experience replay is memory-hungry and requires off-policy learning. Parallel workers that
      update a shared network asynchronously stabilize training without it, and the actor-critic
      version, A3C, beats earlier Atari agents using only a multicore processor.
    cites: ["1207.4708", "1312.5602", "1502.05477", "1506.02438", "1509.06461", "1511.05952", "1511.06581"]
  - id: "1602.04621"
    title: "Deep Exploration via Bootstrapped DQN"
    authors: [Ian Osband, Charles Blundell, Alexander Pritzel]
    published: "2016-02"
    area: reinforcement
    summary: >-
      Occasional random actions rarely discover distant rewards. Bootstrapped DQN trains several
      value heads to represent uncertainty and follows one for a whole episode, exploring more
      consistently and learning faster on most Atari games.
    cites: ["1207.4708", "1509.06461", "1511.05952"]
  - id: "1604.06778"
    title: "Benchmarking Deep Reinforcement Learning for Continuous Control"
    authors: [Yan Duan, Xi Chen, Rein Houthooft]
    published: "2016-04"
    area: reinforcement
    summary: >-
      Continuous control lacked a shared benchmark for measuring progress. A suite of simulated
      tasks with reference implementations shows that trust-region and deterministic policy
      gradient methods work well, while hierarchical tasks defeat every algorithm tested.
    cites: ["1207.4708", "1502.05477", "1504.00702", "1506.02438", "1509.02971"]
  - id: "1606.01540"
    title: "OpenAI Gym"
    authors: [Greg Brockman, Vicki Cheung, Ludwig Pettersson]
    published: "2016-06"
    area: reinforcement
    summary: >-
      Inconsistent environments made reinforcement learning results difficult to compare. Gym
      offers a versioned collection of tasks, from classic control to Atari and simulated robots,
      behind one small interface so that experiments can be shared and reproduced.
    cites: ["1207.4708", "1502.05477", "1602.01783", "1604.06778"]
  - id: "1606.01868"
    title: "Unifying Count-Based Exploration and Intrinsic Motivation"
    authors: [Marc G. Bellemare, Sriram Srinivasan, Georg Ostrovski]
    published: "2016-06"
    area: reinforcement
    summary: >-
      Counting state visits cannot guide exploration when states almost never repeat.
      Pseudo-counts derived from a density model over screens provide novelty bonuses instead,
      bringing major progress on hard Atari games such as Montezuma's Revenge.
    cites: ["1207.4708", "1509.06461", "1602.01783"]
  - id: "1606.03476"
    title: "Generative Adversarial Imitation Learning"
    authors: [Jonathan Ho, Stefano Ermon]
    published: "2016-06"
    area: reinforcement
    summary: >-
      Recovering an expert's reward before learning a policy is slow. GAIL trains the policy
      directly to fool a discriminator that separates its behaviour from demonstrations, imitating
      complex simulated control from few expert trajectories.
    cites: ["1406.2661", "1502.05477", "1506.02438", "1606.01540"]
  - id: "1611.01224"
    title: "Sample Efficient Actor-Critic with Experience Replay"
    authors: [Ziyu Wang, Victor Bapst, Nicolas Heess]
    published: "2016-11"
    area: reinforcement
    summary: >-
      On-policy actor-critic methods discard experience after one use. ACER replays it safely
      using truncated importance weights, a bias correction and a cheap trust region, improving
      sample efficiency on both Atari and continuous control.
    cites: ["1207.4708", "1502.05477", "1506.02438", "1509.02971", "1511.05952", "1511.06581", "1602.01783"]
  - id: "1611.05397"
    title: "Reinforcement Learning with Unsupervised Auxiliary Tasks"
    authors: [Max Jaderberg, Volodymyr Mnih, Wojciech Marian Czarnecki]
    published: "2016-11"
    area: reinforcement
    summary: >-
      Sparse rewards give an agent little signal for learning representations. UNREAL adds side
      tasks such as controlling pixels and predicting rewards, learning about ten times faster in
      three-dimensional mazes and improving Atari scores.
    cites: ["1511.05952", "1602.01783"]
  - id: "1702.08165"
    title: "Reinforcement Learning with Deep Energy-Based Policies"
    authors: [Tuomas Haarnoja, Haoran Tang, Pieter Abbeel]
    published: "2017-02"
    area: reinforcement
    summary: >-
      Standard agents settle on a single way of solving a task. Soft Q-learning maximises reward
      plus entropy with a network that samples from an energy-based policy, capturing multiple
      strategies and improving exploration and transfer.
    cites: ["1502.05477", "1509.02971", "1602.01783"]
  - id: "1703.01161"
    title: "FeUdal Networks for Hierarchical Reinforcement Learning"
    authors: [Alexander Sasha Vezhnevets, Simon Osindero, Tom Schaul]
    published: "2017-03"
    area: reinforcement
    summary: >-
      Flat agents struggle to assign credit over long horizons. A slow manager sets directional
      goals in a learned state space for a fast worker to follow, beating a strong baseline on
      tasks needing memory or delayed rewards.
    cites: ["1207.4708", "1602.01783", "1606.01868", "1611.05397"]
  - id: "1703.03400"
    title: "Model-Agnostic Meta-Learning for Fast Adaptation of Deep Networks"
    authors: [Chelsea Finn, Pieter Abbeel, Sergey Levine]
    published: "2017-03"
    area: reinforcement
    summary: >-
      Deep networks need much data to learn each new task. MAML optimises an initialization so
      that a few gradient steps suffice, giving strong few-shot classification and regression and
      rapid adaptation of reinforcement learning policies.
    cites: ["1502.03167", "1502.05477", "1604.06778"]
  - id: "1703.03864"
    title: "Evolution Strategies as a Scalable Alternative to Reinforcement Learning"
    authors: [Tim Salimans, Jonathan Ho, Xi Chen]
    published: "2017-03"
    area: reinforcement
    summary: >-
      Gradient-based reinforcement learning is hard to spread over many machines. Evolution
      strategies perturb policy weights and exchange only returns using shared random seeds,
      scaling past a thousand workers and teaching a simulated humanoid to walk in minutes.
    cites: ["1502.05477", "1602.01783", "1606.01540"]
  - id: "1705.05363"
    title: "Curiosity-driven Exploration by Self-supervised Prediction"
    authors: [Deepak Pathak, Pulkit Agrawal, Alexei A. Efros]
    published: "2017-05"
    area: reinforcement
    summary: >-
      Agents learn little when external rewards are rare or missing. Rewarding prediction errors
      in a feature space trained to infer the agent's actions ignores irrelevant noise and drives
      effective exploration in Doom and Mario.
    cites: ["1602.01783", "1602.04621", "1606.01540", "1606.01868", "1611.05397"]
  - id: "1706.02275"
    title: "Multi-Agent Actor-Critic for Mixed Cooperative-Competitive Environments"
    authors: [Ryan Lowe, Yi Wu, Aviv Tamar]
    published: "2017-06"
    area: reinforcement
    summary: >-
      When several agents learn at once, each faces a shifting environment. MADDPG trains critics
      that see every agent's observations and actions while actors use only local information,
      outperforming independent learners in cooperative and competitive games.
    cites: ["1406.2661", "1502.05477", "1504.00702", "1509.02971", "1602.01783"]
  - id: "1706.03741"
    title: "Deep reinforcement learning from human preferences"
    authors: [Paul Christiano, Jan Leike, Tom B. Brown]
    published: "2017-06"
    area: reinforcement
    summary: >-
      Many goals are hard to write down as reward functions. Fitting a reward model to human
      comparisons of short clips trains Atari and simulated robot agents with feedback on under
      one percent of their experience.
    cites: ["1207.4708", "1502.05477", "1602.01783", "1606.01540", "1606.03476"]
  - id: "1706.10295"
    title: "Noisy Networks for Exploration"
    authors: [Meire Fortunato, Mohammad Gheshlaghi Azar, Bilal Piot]
    published: "2017-06"
    area: reinforcement
    summary: >-
      Random actions and entropy bonuses explore in an unstructured way. Adding noise of learned
      scale to network weights lets the agent tune its own exploration, raising Atari scores for
      both value-based and actor-critic methods.
    cites: ["1207.4708", "1509.06461", "1511.06581", "1602.01783", "1602.04621", "1606.01868"]
  - id: "1707.01495"
    title: "Hindsight Experience Replay"
    authors: [Marcin Andrychowicz, Filip Wolski, Alex Ray]
    published: "2017-07"
    area: reinforcement
    summary: >-
      With success-or-failure rewards, a robot almost never sees a learning signal. Replaying
      failed episodes as though the outcome reached had been the goal lets an arm learn pushing,
      sliding and pick-and-place without reward shaping.
    cites: ["1504.00702", "1509.02971", "1511.05952", "1602.04621", "1606.01868"]
  - id: "1707.06347"
    title: "Proximal Policy Optimization Algorithms"
    authors: [John Schulman, Filip Wolski, Prafulla Dhariwal]
    published: "2017-07"
    area: reinforcement
    summary: >-
      Trust-region policy methods are reliable but complicated to implement. PPO clips the
      probability ratio in its objective so that each batch supports several ordinary gradient
      updates, performing strongly on simulated locomotion and Atari with simpler code.
    cites: ["1207.4708", "1502.05477", "1506.02438", "1602.01783", "1604.06778", "1606.01540", "1611.01224"]
  - id: "1707.06887"
    title: "A Distributional Perspective on Reinforcement Learning"
    authors: [Marc G. Bellemare, Will Dabney, Rémi Munos]
    published: "2017-07"
    area: reinforcement
    summary: >-
      Value-based agents usually learn only the average return. This work analyses a Bellman
      equation over whole return distributions and learns them as probabilities on fixed support
      points, achieving leading results on Atari games.
    cites: ["1207.4708", "1509.06461", "1511.05952", "1511.06581"]
  - id: "1709.06560"
    title: "Deep Reinforcement Learning that Matters"
    authors: [Peter Henderson, Riashat Islam, Philip Bachman]
    published: "2017-09"
    area: reinforcement
    summary: >-
      Published gains in deep reinforcement learning are often hard to reproduce. Controlled
      experiments show that random seeds, hyperparameters and codebases can reverse comparisons
      between policy gradient methods, motivating significance tests and fuller reporting.
    cites: ["1502.05477", "1509.02971", "1604.06778", "1606.01540", "1707.06347"]
  - id: "1710.02298"
    title: "Rainbow: Combining Improvements in Deep Reinforcement Learning"
    authors: [Matteo Hessel, Joseph Modayil, Hado van Hasselt]
    published: "2017-10"
    area: reinforcement
    summary: >-
      Improvements to deep Q-learning had mostly been tested in isolation. Rainbow merges six of
      them into one agent that leads Atari in score and data efficiency, with prioritized replay
      and multi-step returns mattering most.
    cites: ["1207.4708", "1312.5602", "1509.06461", "1511.05952", "1511.06581", "1602.01783", "1706.10295", "1707.06887"]
  - id: "1801.01290"
    title: "Soft Actor-Critic: Off-Policy Maximum Entropy Deep Reinforcement Learning with a Stochastic Actor"
    authors: [Tuomas Haarnoja, Aurick Zhou, Pieter Abbeel]
    published: "2018-01"
    area: reinforcement
    summary: >-
      Model-free control methods tend to be data-hungry or fragile. Soft actor-critic trains a
      stochastic policy from replayed experience to maximise both reward and entropy, learning
      continuous control efficiently and consistently across random seeds.
    cites: ["1312.5602", "1502.05477", "1509.02971", "1602.01783", "1702.08165", "1707.06347", "1709.06560"]
  - id: "1802.01561"
    title: "IMPALA: Scalable Distributed Deep-RL with Importance Weighted Actor-Learner Architectures"
    authors: [Lasse Espeholt, Hubert Soyer, Remi Munos]
    published: "2018-02"
    area: reinforcement
    summary: >-
      Training one agent on many tasks demands enormous throughput. IMPALA separates actors from a
      central learner and corrects for their outdated policies with V-trace, scaling to thousands
      of machines and showing positive transfer between tasks.
    cites: ["1207.4708", "1512.03385", "1602.01783", "1611.01224", "1611.05397"]
  - id: "1802.09477"
    title: "Addressing Function Approximation Error in Actor-Critic Methods"
    authors: [Scott Fujimoto, Herke van Hoof, David Meger]
    published: "2018-02"
    area: reinforcement
    summary: >-
      Overestimated values also mislead actor-critic agents in continuous control. TD3 takes the
      smaller of two critics, updates the policy less often and smooths target actions with noise,
      outperforming earlier methods on standard simulated tasks.
    cites: ["1502.05477", "1509.02971", "1509.06461", "1606.01540", "1707.06347", "1709.06560", "1801.01290"]
  - id: "1803.00933"
    title: "Distributed Prioritized Experience Replay"
    authors: [Dan Horgan, John Quan, David Budden]
    published: "2018-03"
    area: reinforcement
    summary: >-
      A single actor gathers experience too slowly for deep reinforcement learning. Ape-X has
      hundreds of actors fill a shared prioritized memory for one learner, reaching much higher
      Atari scores in far less wall-clock time.
    cites: ["1207.4708", "1509.02971", "1509.06461", "1511.05952", "1511.06581", "1602.01783", "1710.02298"]
  - id: "1803.10122"
    title: "World Models"
    authors: [David Ha, Jürgen Schmidhuber]
    published: "2018-03"
    area: reinforcement
    summary: >-
      Large networks are difficult to train from rewards alone. An autoencoder and a recurrent
      predictor learn the environment without rewards, letting a tiny evolved controller master
      car racing and learn a Doom task entirely in imagination.
    cites: ["1312.6114", "1606.01540", "1705.05363"]
  - id: "1805.12114"
    title: "Deep Reinforcement Learning in a Handful of Trials using Probabilistic Dynamics Models"
    authors: [Kurtland Chua, Roberto Calandra, Rowan McAllister]
    published: "2018-05"
    area: reinforcement
    summary: >-
      Model-based agents learn quickly but often plateau below model-free ones. PETS plans by
      sampling trajectories through an ensemble of probabilistic dynamics networks, matching
      model-free final performance on control benchmarks with far fewer samples.
    cites: ["1509.02971", "1707.06347", "1801.01290"]
  - id: "1810.12894"
    title: "Exploration by Random Network Distillation"
    authors: [Yuri Burda, Harrison Edwards, Amos Storkey]
    published: "2018-10"
    area: reinforcement
    summary: >-
      Curiosity based on predicting the future gets distracted by randomness. Rewarding the error
      in imitating a fixed random network gives a simple novelty signal, exceeding average human
      performance on Montezuma's Revenge without demonstrations.
    cites: ["1207.4708", "1606.01868", "1705.05363", "1707.06347"]
  - id: "1811.04551"
    title: "Learning Latent Dynamics for Planning from Pixels"
    authors: [Danijar Hafner, Timothy Lillicrap, Ian Fischer]
    published: "2018-11"
    area: reinforcement
    summary: >-
      Dynamics models learned from images were too inaccurate for planning. PlaNet learns a latent
      model with deterministic and stochastic parts and plans inside it, approaching strong
      model-free agents on visual control with far fewer episodes.
    cites: ["1312.6114", "1602.01783", "1803.10122", "1805.12114"]
  - id: "1812.02900"
    title: "Off-Policy Deep Reinforcement Learning without Exploration"
    authors: [Scott Fujimoto, David Meger, Doina Precup]
    published: "2018-12"
    area: reinforcement
    summary: >-
      Off-policy agents fail on fixed datasets because they misjudge unseen actions.
      Batch-constrained Q-learning uses a generative model to keep actions close to the data,
      learning continuous control from logged experience where standard methods collapse.
    cites: ["1312.6114", "1509.02971", "1509.06461", "1606.01540", "1802.09477"]
  - id: "1911.08265"
    title: "Mastering Atari, Go, Chess and Shogi by Planning with a Learned Model"
    authors: [Julian Schrittwieser, Ioannis Antonoglou, Thomas Hubert]
    published: "2019-11"
    area: reinforcement
    summary: >-
      Tree search normally requires a simulator that knows the rules. MuZero searches inside a
      learned model that predicts only rewards, values and policies, matching AlphaZero at board
      games and setting records on Atari.
    cites: ["1207.4708", "1710.02298", "1802.01561", "1803.00933", "1811.04551"]
  - id: "1912.01603"
    title: "Dream to Control: Learning Behaviors by Latent Imagination"
    authors: [Danijar Hafner, Timothy Lillicrap, Jimmy Ba]
    published: "2019-12"
    area: reinforcement
    summary: >-
      Planning over a short horizon makes model-based agents shortsighted. Dreamer trains an actor
      and a critic by backpropagating through trajectories imagined in a latent world model,
      improving efficiency and scores on twenty visual control tasks.
    cites: ["1312.6114", "1509.02971", "1801.01290", "1803.10122", "1805.12114", "1807.03748", "1811.04551"]
  - id: "2004.04136"
    title: "CURL: Contrastive Unsupervised Representations for Reinforcement Learning"
    authors: [Aravind Srinivas, Michael Laskin, Pieter Abbeel]
    published: "2020-04"
    area: reinforcement
    summary: >-
      Learning control from pixels takes much more data than learning from states. CURL adds a
      contrastive loss on augmented observations to an off-policy agent, nearly closing that gap
      in simulated control and improving low-data Atari.
    cites: ["1611.05397", "1710.02298", "1801.01290", "1807.03748", "1811.04551", "1911.05722", "1912.01603", "2002.05709"]
  - id: "2004.07219"
    title: "D4RL: Datasets for Deep Data-Driven Reinforcement Learning"
    authors: [Justin Fu, Aviral Kumar, Ofir Nachum]
    published: "2020-04"
    area: reinforcement
    summary: >-
      Offline reinforcement learning lacked benchmarks resembling realistic logged data. D4RL
      provides datasets from human demonstrators, scripted controllers and mixed policies across
      navigation, locomotion and manipulation, exposing serious weaknesses in the existing offline
      algorithms.
    cites: ["1606.01540", "1801.01290", "1812.02900"]
  - id: "2006.04779"
    title: "Conservative Q-Learning for Offline Reinforcement Learning"
    authors: [Aviral Kumar, Aurick Zhou, George Tucker]
    published: "2020-06"
    area: reinforcement
    summary: >-
      Agents trained on fixed datasets overvalue actions the data never shows. Conservative
      Q-learning adds a penalty that pushes those values down, giving a lower bound on policy
      value and much higher returns on offline benchmarks.
    cites: ["1801.01290", "1812.02900", "2004.07219"]
  - id: "2106.01345"
    title: "Decision Transformer: Reinforcement Learning via Sequence Modeling"
    authors: [Lili Chen, Kevin Lu, Aravind Rajeswaran]
    published: "2021-06"
    area: reinforcement
    summary: >-
      Offline reinforcement learning usually depends on unstable value estimation. A causal
      Transformer trained to predict actions from past states, actions and the desired return
      matches or beats strong offline methods on Atari and locomotion.
    cites: ["1207.4708", "1706.03762", "1812.02900", "2004.07219", "2005.14165", "2006.04779"]
