"""What the report and the web page say about each built-in method."""

from typing import NamedTuple


class Description(NamedTuple):
    """A method's plain title, what it does in one sentence, and where it was published."""

    title: str
    summary: str
    reference: str = ""


DESCRIPTIONS = {
    "ris": Description(
        "Regularised image semantics",
        "Moves each gallery picture's class probabilities toward those of its caption.",
        "Costa Pereira and Vasconcelos, CVIU 2014",
    ),
    "pfar": Description(
        "Parallel field alignment",
        "Maps pictures and texts to classes by functions that vary smoothly among neighbours.",
        "Mao, Lin, Cai, He and Pei, ACM Multimedia 2013",
    ),
    "posterior": Description(
        "Same class",
        "Ranks by the chance that query and item share a class, or are each other's own pair.",
        "This project's own method",
    ),
    "random": Description(
        "Chance",
        "Ties every item, which gives the score of a random order.",
    ),
    "qbse": Description(
        "Query by semantic example",
        "Compares pictures by their class probabilities, and ignores captions.",
        "Rasiwasia, Moreno and Vasconcelos, IEEE Transactions on Multimedia 2007",
    ),
    "text_swap": Description(
        "Caption in place of picture",
        "Describes a gallery picture by its caption's class probabilities, where it has one.",
        "Mentioned by Costa Pereira and Vasconcelos, CVIU 2014",
    ),
    "tti": Description(
        "Text-to-image translators",
        "Describes an item by how well its text translates into its picture in each class.",
        "Qi, Aggarwal and Huang, WWW 2011",
    ),
    "mmdt": Description(
        "Max-margin domain transform",
        "Maps pictures to where the texts' classifiers separate them best.",
        "Hoffman, Rodner, Donahue, Saenko and Darrell, ICLR 2013",
    ),
    "gfk": Description(
        "Geodesic flow kernel",
        "Compares pictures in all subspaces between that of the texts and their own.",
        "Gong, Shi, Sha and Grauman, CVPR 2012",
    ),
    "dt_symm": Description(
        "Symmetric domain transform",
        "Learns a distance under which a text is near the pictures of its class.",
        "Saenko, Kulis, Fritz and Darrell, ECCV 2010",
    ),
    "dt_asymm": Description(
        "Asymmetric domain transform",
        "Learns a similarity that is high between a text and the pictures of its class.",
        "Saenko, Kulis, Fritz and Darrell, report UCB/EECS-2010-106",
    ),
    "cca": Description(
        "Correlation matching",
        "Compares pictures and texts along the directions in which pairs correlate most.",
        "Rasiwasia and others, ACM Multimedia 2010",
    ),
    "sm": Description(
        "Semantic matching",
        "Compares a picture's class probabilities with a text's.",
        "Rasiwasia and others, ACM Multimedia 2010",
    ),
    "scm": Description(
        "Semantic correlation matching",
        "Compares class probabilities read from the directions in which pairs correlate.",
        "Rasiwasia and others, ACM Multimedia 2010",
    ),
    "ma": Description(
        "Manifold alignment",
        "Maps pictures and texts to classes so that neighbours get like values.",
        "Ham, Lee and Saul, AISTATS 2005",
    ),
    "mcu": Description(
        "Maximum covariance unfolding",
        "Makes pictures and their texts vary together, while neighbours stay close.",
        "Mahadevan and others, NIPS 2011",
    ),
    "dcca": Description(
        "Deep correlation analysis",
        "Trains two networks so that their outputs for a picture and its text correlate.",
        "Andrew, Arora, Bilmes and Livescu, ICML 2013",
    ),
    "acmr": Description(
        "Adversarial cross-modal retrieval",
        "Trains two networks whose outputs tell the class and hide the modality.",
        "Wang, Yang, Xu, Hanjalic and Shen, ACM Multimedia 2017",
    ),
    "dscmr": Description(
        "Deep supervised cross-modal retrieval",
        "Trains two networks with a shared last layer to predict labels and keep pairs close.",
        "Zhen, Hu, Wang and Peng, CVPR 2019",
    ),
    "clip4cmr": Description(
        "Class prototypes",
        "Trains two networks to draw pictures and texts toward one point per class.",
        "Zeng and Mao, arXiv:2201.02772",
    ),
    "mlp": Description(
        "Plain neural head",
        "Compares the class probabilities that a small network gives for each modality.",
        "A standard classifier, with no paper of its own",
    ),
    "zero_shot": Description(
        "Pretrained model alone",
        "Ranks by the pretrained model's own similarity, and learns nothing.",
        "The encoder's own paper, as its model card gives it",
    ),
    "match": Description(
        "Best match",
        "Finds pictures that show the words, as the collection's captions and labels use them.",
        "This project's own method",
    ),
}
