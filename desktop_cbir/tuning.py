"""Every tuned constant of the search, and how it was set.

- Fitted: by `python -m tests.benchmarks.fit`, which moves a value only for more than the noise.
  So many stand where a trial on the benchmarks first put them.
- By trial: against the benchmark that is named, where the values around it do as well.
- Chosen: a limit or a meaning, which no benchmark can judge.

Five more belong to the models, and stand in their profiles. Each SigLIP has the slope and middle
of its `search_chance`, both fitted. SigLIP 2 has the `text_weight` of a whole picture, by trial
(small_things). Read a constant as `tuning.NAME`, so that a benchmark or a test can change it.
"""

# Candidates. By trial (rounds), for the least time that keeps 95% of the exact top 200.
LARGE_LIBRARY = 16_384  # With more photos, an approximate index picks those that a round reads.
REFINE_FACTOR = 5  # It picks this many times their square root, from a shortlist as much longer.
CODE_LENGTH = 128  # The bytes of a whole picture's short code.
BRANCHES = 90  # The clusters on each of the two levels of the index over parts.
SAMPLE = 2048  # The vectors from which a mean, a covariance or a clustering is estimated.
SHORTLIST = 500  # The photos in the neighbour graph, and the fewest that get the exact kernel.
CLASS_SIZE = 300  # The most photos of one class that are learned from, and a random sample's size.

# The default method. Fitted.
GAMMA = 0.7  # The kernel is exp(-gamma * squared distance), between unit vectors.
PENALTY = 7.5  # The SVM's C, which is also the most that a mark can weigh.
NEIGHBOURS = 10  # The links that a node of the graph makes, and how many "the best few" are.
DIFFUSION = 0.9  # The share of relevance that each step passes along the links.
ONE_WAY = 0.1  # What a link counts if only one of its ends asks for it.
REPULSION = 0.4  # An irrelevant mark's push, against a relevant one's pull.
PSEUDO_WEIGHT = 0.075  # What a pseudo-label of full membership weighs against a mark.
ROCCHIO_WEIGHT = 2.5  # What Rocchio's score counts beside the SVM's, at first.
FEW_MARKS = 12  # This many marks halve whatever serves only while marks are few.
SMOOTHING = 0.3  # The share of a score that comes from its neighbours in the graph.

# What Yap and Wu leave open. Fitted.
RADIUS = 0.67  # The radius of subtractive clustering.
A1 = 0.67  # The scale in equation 7.
A2 = 3.0  # The scale in equation 8.
PLAIN_GAMMA = 2.0  # The kernel's gamma for their method and the active SVM, with few samples.

# Words and parts. Fitted.
WORD_WEIGHT = 1.5  # What the words count beside the method's score.
PROMINENCE_WEIGHT = 0.022  # What a part's prominence adds to its fit to words.
EVIDENCE_GAIN = 3.0  # How far many marks move the logarithm of a weight, for each z-score.
PART_SHARE_OF_THINGS = 0.4  # The parts' first share given words; the wholes' given a box.
PART_SHARE_OF_SCENES = 0.05  # The parts' first share given whole photos.

# Words and parts. By trial (small_things, matches and writing).
SMALL_THING_BONUS = 1.8  # How much less of a fit a word needs if it suits parts better than wholes.
WRITTEN_WEIGHT = 2.4  # The probits that a photo gains by having all the words in its writing.
VOTE_REACH = 0.06  # Parts within about this share of a picture's side vote for the same spot.
QUESTION_WEIGHT = 2.5  # What a question's nearness to even odds counts against its novelty.

# Phrases. By trial (phrases, on the pairs that it does not score).
PREVALENCE = 0.04  # The share of the photos that the words' curve takes a thing to be in.
RIVAL_WEIGHT = 4.0  # What a photo's fit loses for each step that another colour fits it better.

# The closer look. By trial (small_things and teaching).
CLOSE_UP_SIDE = 0.5  # The share of a picture's sides that a close-up of a small thing has.
CLOSE_UP_GRID = 8  # Its edges lie on a grid of this many cells across the picture.

# Calibration, on standard scores. Fitted.
MIDDLE = 0.35  # Without words, even odds are expected at this score,
MIDDLE_DEVIATIONS = 0.21  # plus this many deviations for each e-fold of the library's size.
MIDDLE_SPREAD = 0.35  # The scale of that prior, in deviations.
NARROW_TARGET = 0.1  # The prior's density for any higher middle, which fewer photos reach.
SLOPE_SPREAD = 0.33  # The prior's deviation for the logarithm of the slope.
WORD_CREDIT = 1.5  # The words' chances count as much as this many marks on matches.
SLIPS = 0.033  # The share of the marks that are slips of the hand.

# Chosen.
CONFIDENCE = 0.9  # How often a range is to hold the truth, and how sure a doubt must be.
LEAST_CHANCE = 0.27  # No photo matches with less, even if it is the best there is.
LARGEST_BOX = 0.6  # A box that would cover more of a picture says that the whole of it matched.
LEAST_SHARE = 0.01  # A channel with less of a share counts for nothing, and is not read.
