"""For each domain, bags of code embeddings into an LSTM; and the average of several. Needs PyTorch.

Each network learns what its codes add to age and sex, and steps through every visit. So a code can be left
out, or be unknown, without changing the visits.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from onnx import TensorProto
from torch import Tensor, nn

from dementia_risk.model.graph import Floats
from dementia_risk.model.sequence.graph import LEFT_OUT
from dementia_risk.model.sequence.visits import Ints, spread
from dementia_training.graph_builder import GraphBuilder
from dementia_training.recipe.omop import LstmSettings
from dementia_training.sequence.counts import Linear
from dementia_training.sequence.histories import Histories, HistoryScorer, Labelled

# A visit's age enters as log(1 + days / this), which is about 1 after half a year.
TIME_SCALE_DAYS = 100.0
# Batches are cut from runs of so many batches sorted by length, which leaves little padding.
_BATCHES_SORTED_TOGETHER = 20

# Folds run side by side, and the same seed must give the same model on any number of cores.
torch.set_num_threads(1)


def training_device() -> torch.device:
    """A CUDA GPU where there is one, and else the CPU."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Network(nn.Module):
    def __init__(self, codes: int, settings: LstmSettings) -> None:
        super().__init__()
        self.bags = nn.EmbeddingBag(codes, settings.embedding, mode="sum", include_last_offset=True)
        self.time = nn.Linear(1, settings.embedding)
        self.dropout = nn.Dropout(settings.dropout)
        self.lstm = nn.LSTM(settings.embedding, settings.hidden)
        self.output = nn.Linear(settings.hidden, 1)
        with torch.no_grad():
            for weights in (self.bags.weight, *self.time.parameters()):
                weights.normal_(std=0.1)
            # Remembering is the default, or a code many visits back would get no gradient.
            self.lstm.get_parameter("bias_ih_l0").chunk(4)[1].fill_(3.0)

    def forward(
        self, codes: Tensor, offsets: Tensor, time: Tensor, step: Tensor, row: Tensor, last: Tensor
    ) -> Tensor:
        visits = self.dropout(torch.tanh(self.bags(codes, offsets) + self.time(time)))
        padded = visits.new_zeros(int(last.max()) + 1, len(last), visits.shape[1]).index_put(
            (step, row), visits
        )
        states, _ = self.lstm(padded)
        return self.output(states[last, torch.arange(len(last), device=last.device)])[:, 0]

    def tensors(self, histories: Histories) -> list[Tensor]:
        row, visit = spread(histories.bounds[:-1], histories.bounds[1:])
        columns = (
            histories.bags.indices.astype(np.int64),
            histories.bags.indptr.astype(np.int64),
            np.log1p(histories.days_before / TIME_SCALE_DAYS)[:, None].astype(np.float32),
            visit - histories.bounds[row],
            row,
            histories.lengths - 1,
        )
        return [torch.from_numpy(column).to(self.output.weight.device) for column in columns]

    @torch.inference_mode()
    def predict(self, histories: Histories) -> Floats:
        self.eval()
        added = np.empty(len(histories))
        for rows in np.array_split(histories.lengths.argsort(kind="stable"), len(histories) // 200 + 1):
            added[rows] = self(*self.tensors(histories.take(rows))).cpu().numpy()
        return added


@dataclass(frozen=True)
class Member:
    """One domain's network, and the positions of its codes."""

    codes: Ints
    network: Network

    def added(self, histories: Histories) -> Floats:
        return self.network.predict(histories.keep(self.codes))

    def build(self, graph: GraphBuilder, time: str, all_codes: int) -> str:
        """What the network adds to the score: as given, and without each code of `LEFT_OUT`."""
        op = graph.op
        weights = {name: value.numpy() for name, value in self.network.state_dict().items()}
        # Row 0 is blank, and stands for every code of another domain.
        embeddings = graph.constant(np.pad(weights["bags.weight"], ((1, 0), (0, 0))))
        row_of = np.zeros(all_codes, np.int64)
        row_of[self.codes] = 1 + np.arange(len(self.codes))
        row_of_code = graph.constant(row_of)
        rows, visits = op("Gather", row_of_code, "codes"), op("Unsqueeze", "visits", [1])
        bags = op("Gemm", time, weights["time.weight"], weights["time.bias"], transB=1)
        bags = op("ScatterND", bags, visits, op("Gather", embeddings, rows), reduction="add")

        # Only this domain's codes need a run of their own; the rest share the first, with nothing out.
        wanted = op("Concat", [0], op("Gather", row_of_code, LEFT_OUT), axis=0)
        removed, _, run_of = graph.op_with_outputs(3, "Unique", wanted)
        is_removed = op("Cast", op("Equal", op("Unsqueeze", rows, [1]), removed), to=TensorProto.FLOAT)
        none = op("ConstantOfShape", op("Concat", op("Shape", "days_before"), op("Shape", removed), axis=0))
        held = op("Unsqueeze", op("ScatterND", none, visits, is_removed, reduction="add"), [2])
        less = op("Mul", held, op("Gather", embeddings, removed))
        steps = op("Tanh", op("Sub", op("Unsqueeze", bags, [1]), less))

        def gates(name: str) -> np.ndarray:
            opening, forget, cell, output = np.split(weights[f"lstm.{name}_l0"], 4)
            return np.concatenate([opening, output, forget, cell])[None]

        bias = np.hstack([gates("bias_ih"), gates("bias_hh")])
        hidden = self.network.lstm.hidden_size
        _, state = graph.op_with_outputs(
            2, "LSTM", steps, gates("weight_ih"), gates("weight_hh"), bias, hidden_size=hidden
        )
        graph.nodes[-1].output[0] = ""  # the states of earlier visits are not needed
        added = op("Add", op("MatMul", state, weights["output.weight"][0]), weights["output.bias"])
        return graph.to_float64(op("Gather", op("Reshape", added, [-1]), run_of))


@dataclass(frozen=True)
class Lstm(HistoryScorer):
    base: Linear
    members: Sequence[Member]
    # Averaging shrinks what each domain alone knows, but not age and sex, which all share. This restores it.
    gain: float = 1.0

    def added(self, histories: Histories) -> Floats:
        return np.mean([member.added(histories) for member in self.members], axis=0)

    def score(self, histories: Histories) -> Floats:
        return self.base.score(histories) + self.gain * self.added(histories)

    def build_scores(self, graph: GraphBuilder, age_and_sex: str) -> str:
        op = graph.op
        days = op("Div", graph.to_float64(op("Unsqueeze", "days_before", [1])), TIME_SCALE_DAYS)
        time = op("Cast", op("Log", op("Add", days, 1.0)), to=TensorProto.FLOAT)
        added = op("Sum", *(member.build(graph, time, self.base.counts.codes) for member in self.members))
        # The scores without age and without sex keep every code.
        added = op("Pad", op("Mul", added, self.gain / len(self.members)), [2, 0], mode="edge")
        return op("Add", self.base.build_scores(graph, age_and_sex), added)


def averaged(base: Linear, members: Sequence[Member], tuning: Labelled) -> Lstm:
    """The ensemble of the members, with the gain that does best on the tuning rows."""
    ensemble = Lstm(base, members)
    start, added = base.score(tuning.histories), ensemble.added(tuning.histories)
    gains = np.linspace(1, len(members), 7).tolist()
    return replace(ensemble, gain=min(gains, key=lambda gain: tuning.loss(start + gain * added)))


def fit_member(
    codes: Ints, base: Linear, train: Labelled, tuning: Labelled, settings: LstmSettings, seed: int
) -> Member:
    """Keeps the epoch that does best on the tuning rows. If none beats age and sex, it adds nothing."""
    device = training_device()
    histories, held_out = train.histories.keep(codes), tuning.histories.keep(codes)
    start, outcome, weight = (
        torch.tensor(column, dtype=torch.float32, device=device)
        for column in (base.score(train.histories), train.outcome, train.weight)
    )
    tuning_start = base.score(tuning.histories)
    random = np.random.default_rng(seed)
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        network = Network(len(codes), settings)
        best, best_loss, best_epoch = copy.deepcopy(network), tuning.loss(tuning_start), 0
        for parameter in best.output.parameters():
            nn.init.zeros_(parameter)
        optimiser = torch.optim.Adam(network.to(device).parameters(), settings.learning_rate, fused=True)
        for epoch in range(1, settings.epochs + 1):
            network.train()
            for rows in _batches(histories.lengths, settings.batch, random):
                log_odds = start[rows] + network(*network.tensors(histories.take(rows)))
                optimiser.zero_grad()
                nn.functional.binary_cross_entropy_with_logits(
                    log_odds, outcome[rows], weight[rows]
                ).backward()
                nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                optimiser.step()
            if (loss := tuning.loss(tuning_start + network.predict(held_out))) < best_loss:
                # The copy stays on the CPU, whose arithmetic the exported graph must match.
                best.load_state_dict(network.state_dict())
                best_loss, best_epoch = loss, epoch
            elif epoch - best_epoch >= settings.patience:
                break
    return Member(codes, best)


def _batches(lengths: Ints, size: int, random: np.random.Generator) -> Iterator[Ints]:
    shuffled = random.permutation(len(lengths))
    run = np.arange(len(lengths)) // (size * _BATCHES_SORTED_TOGETHER)
    batches = np.array_split(shuffled[np.lexsort((lengths[shuffled], run))], -(-len(lengths) // size))
    return (batches[at] for at in random.permutation(len(batches)))
