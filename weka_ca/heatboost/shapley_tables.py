"""Each lattice's exact Shapley values, tabulated for all its cells.

In one component of the background the players are independent. A lattice then is a sum of ANOVA terms f_S,
one per subset S of its players, and player j's Shapley value is the sum of f_S / |S| over the S that contain
j. That equals ``g - E_j[g]``, where the *potential* g is the sum of all f_S / |S| and E_j averages over
player j. So two transforms along each player give the values of all cells. The components are SIMD lanes, and
the table holds their weighted mean.

A player's *state* in a lattice is the combination of its dimensions' indices.
"""

from typing import NamedTuple

import numpy as np

from weka_ca.heatboost.binning import MAX_BINS
from weka_ca.heatboost.clustering import N_COMPONENTS
from weka_ca.heatboost.jit import compile_helper, compile_inline, compile_kernel
from weka_ca.heatboost.lattice import FEATURE, SPAN, STRIDE, THRESHOLD, Lattices
from weka_ca.heatboost.levels import compute_offsets, find_run_starts
from weka_ca.heatboost.players import Players
from weka_ca.heatboost.simd import WIDTH, Vector, broadcast, load_vector, reduce_sum, store_vector
from weka_ca.schema import Array

# A Shapley value is within twice the largest quantized cell value, so this many steps per unit fit int16.
_STEPS_PER_UNIT = 128


class ShapleyTables(NamedTuple):
    splits: Array
    """As in ``Lattices``."""
    scales: Array
    """Float32, shape (n_lattices,): the quantization step of ``values``."""
    player_offsets: Array
    """Int64, shape (n_lattices + 1,): each lattice's slice of ``players``."""
    players: Array
    """Int64."""
    value_offsets: Array
    """Int64, shape (n_lattices + 1,): each lattice's slice of ``values``."""
    values: Array
    """Int16; each slice has shape (n_cells, n_players, n_outputs). The end is padded for vector loads."""


class _Workspace(NamedTuple):
    """Buffers for one lattice, whose cells are permuted so that each player has one stride."""

    source_cells: Array
    """Each permuted cell's index in the lattice."""
    strides: Array
    """Each player's stride, and then the cell count."""
    state_strides: Array
    """Each split's stride within its player's state."""
    level_states: Array
    """One player's state at each level."""
    state_offsets: Array
    """Each player's first row in ``probabilities``."""
    probabilities: Array
    """Shape (n_states, N_COMPONENTS)."""
    orders: Array
    """Each cell's number of players whose state is not 0: the |S| of its ANOVA coefficient."""
    potentials: Array
    """Shape (n_cells, N_COMPONENTS)."""
    marginals: Array
    """Shape (n_players, n_cells): E_j[g], averaged over the components."""


def list_lattice_players(splits: Array, feature_players: Array) -> tuple[Array, Array]:
    """Return each lattice's number of players, and the concatenated players."""
    players = np.sort(np.where(splits[..., SPAN], feature_players[splits[..., FEATURE]], -1))
    is_listed = find_run_starts(players) & (players >= 0)
    return is_listed.sum(axis=1), players[is_listed]


def build_tables(lattices: Lattices, players: Players, n_outputs: int) -> tuple[ShapleyTables, Array, Array]:
    """Return the tables, the background's mean of the lattices' sum, and the derived features' main effects.

    The main effects have shape (n_derived_features, MAX_BINS, n_outputs), and are not centered.
    """
    player_counts, lattice_players = list_lattice_players(lattices.splits, players.feature_players)
    value_counts = np.diff(lattices.value_offsets)
    value_offsets = compute_offsets(value_counts * player_counts)
    tables = ShapleyTables(
        lattices.splits,
        lattices.scales / np.float32(_STEPS_PER_UNIT),
        compute_offsets(player_counts),
        lattice_players,
        value_offsets,
        np.zeros(value_offsets[-1] + WIDTH, np.int16),
    )
    max_cells, max_players = value_counts.max(initial=0) // n_outputs, player_counts.max(initial=0)
    workspace = _Workspace(
        np.zeros(max_cells, np.int64),
        np.empty(max_players + 1, np.int64),
        np.empty(lattices.splits.shape[1], np.int64),
        np.empty(np.diff(players.level_offsets).max(initial=0), np.int32),
        np.zeros(max_players + 1, np.int64),
        np.empty((max_cells, N_COMPONENTS), np.float32),
        np.zeros(max_cells, np.float32),
        np.empty((max_cells, N_COMPONENTS), np.float32),
        np.empty((max_players, max_cells), np.float32),
    )
    n_derived_features = len(players.level_offsets) - 1 - len(players.columns)
    means, main_effects = np.zeros(n_outputs), np.zeros((n_derived_features, MAX_BINS, n_outputs), np.float32)
    if not _fill_tables(lattices, players, workspace, tables, means, main_effects):
        raise ValueError("the model is corrupt: a lattice's strides do not match its splits")
    return tables, means, main_effects


@compile_kernel
def _fill_tables(
    lattices: Lattices,
    players: Players,
    workspace: _Workspace,
    tables: ShapleyTables,
    means: Array,
    main_effects: Array,
) -> bool:
    """Return False if a lattice's strides are invalid."""
    n_outputs, potentials, strides = len(means), workspace.potentials, workspace.strides
    component_weights = load_vector(players.component_weights, 0)
    for index in range(len(lattices.splits)):
        splits = lattices.splits[index]
        values = lattices.quantized_values[lattices.value_offsets[index] : lattices.value_offsets[index + 1]]
        lattice_players = tables.players[tables.player_offsets[index] : tables.player_offsets[index + 1]]
        n_cells, n_players = len(values) // n_outputs, len(lattice_players)
        if not _permute_cells(splits, lattice_players, players.feature_players, n_cells, workspace):
            return False
        _sum_state_probabilities(splits, lattice_players, players, workspace)
        for output in range(n_outputs):
            for cell in range(n_cells):
                store_vector(values[workspace.source_cells[cell] * n_outputs + output], potentials, cell, 0)
            for position in range(n_players):
                _transform_to_anova(workspace, position, n_cells)
            mean = round(reduce_sum(load_vector(potentials, 0, 0) * component_weights) * _STEPS_PER_UNIT)
            means[output] += mean * np.float64(tables.scales[index])
            for position, player in enumerate(lattice_players):
                if player >= len(players.columns):
                    effects = main_effects[player - len(players.columns)]
                    for level in range(_fill_level_states(splits, player, players, workspace)):
                        state = workspace.level_states[level]
                        if state:
                            effect = load_vector(potentials, state * strides[position], 0) * component_weights
                            effects[level, output] += lattices.scales[index] * reduce_sum(effect)
            store_vector(0, potentials, 0, 0)
            for cell in range(1, n_cells):
                store_vector(
                    load_vector(potentials, cell, 0) * (1 / workspace.orders[cell]), potentials, cell, 0
                )
            for position in range(n_players):
                _transform_from_anova(workspace, position, n_cells)
            for position in range(n_players):
                _fill_marginals(workspace, position, n_cells, players.component_weights)
            table = tables.values[tables.value_offsets[index] + output :]
            for cell in range(n_cells):
                source_cell = workspace.source_cells[cell]
                potential = reduce_sum(load_vector(potentials, cell, 0) * component_weights)
                total = int(values[source_cell * n_outputs + output]) * _STEPS_PER_UNIT - mean
                # Rounding the prefix sums makes the rounded values add up to the cell's value.
                prefix_sum, previous = 0.0, 0
                for position in range(n_players):
                    prefix_sum += (potential - workspace.marginals[position, cell]) * _STEPS_PER_UNIT
                    rounded = int(np.floor(prefix_sum + 0.5)) if position < n_players - 1 else total
                    table[np.uint64((source_cell * n_players + position) * n_outputs)] = rounded - previous
                    previous = rounded
    return True


@compile_helper
def _permute_cells(
    splits: Array, lattice_players: Array, feature_players: Array, n_cells: int, workspace: _Workspace
) -> bool:
    """Fill the layout in ``workspace``. Returns whether the dimensions make ``n_cells`` cells."""
    source_cells, orders, state_strides = workspace.source_cells, workspace.orders, workspace.state_strides
    for split in range(len(splits)):
        state_strides[split] = 0
    size = 1
    for position, player in enumerate(lattice_players):
        workspace.strides[position] = stride = size
        for split in range(len(splits)):
            feature = splits[split, FEATURE]
            if not splits[split, SPAN] or state_strides[split] or feature_players[feature] != player:
                continue
            length = 1
            for other in range(split, len(splits)):
                if splits[other, FEATURE] == feature:
                    state_strides[other], length = size // stride, length + splits[other, SPAN]
                    if splits[other, SPAN] and splits[other, STRIDE] != splits[split, STRIDE]:
                        return False
            if size * length > n_cells:
                return False
            for cell in range(size, size * length):
                source_cells[cell] = source_cells[cell - size] + splits[split, STRIDE]
            size *= length
        for cell in range(stride, size):
            orders[cell] = orders[cell % stride] + 1
        workspace.state_offsets[position + 1] = workspace.state_offsets[position] + size // stride
    workspace.strides[len(lattice_players)] = size
    return size == n_cells


@compile_helper
def _fill_level_states(splits: Array, player: int, players: Players, workspace: _Workspace) -> int:
    """Fill ``workspace.level_states``, and return the player's number of levels."""
    states = workspace.level_states[: players.level_offsets[player + 1] - players.level_offsets[player]]
    for level in range(len(states)):
        states[level] = 0
    for split in range(len(splits)):
        feature, threshold, span = splits[split, FEATURE], splits[split, THRESHOLD], splits[split, SPAN]
        if span and players.feature_players[feature] == player:
            bins, stride = players.level_bins[players.bin_offsets[feature] :], workspace.state_strides[split]
            for level in range(len(states)):
                states[level] += min(max(bins[level] - threshold, 0), span) * stride
    return len(states)


@compile_helper
def _sum_state_probabilities(
    splits: Array, lattice_players: Array, players: Players, workspace: _Workspace
) -> None:
    for state in range(workspace.state_offsets[len(lattice_players)]):
        store_vector(0, workspace.probabilities, state, 0)
    for position, player in enumerate(lattice_players):
        probabilities = workspace.probabilities[workspace.state_offsets[position] :]
        level_probabilities = players.level_probabilities[players.level_offsets[player] :]
        for level in range(_fill_level_states(splits, player, players, workspace)):
            state = workspace.level_states[level]
            total = load_vector(probabilities, state, 0) + load_vector(level_probabilities, level, 0)
            store_vector(total, probabilities, state, 0)


@compile_inline
def _get_player_layout(workspace: _Workspace, position: int) -> tuple[int, Array]:
    """Return the player's stride, and its states' probabilities."""
    start, stop = workspace.state_offsets[position], workspace.state_offsets[position + 1]
    return workspace.strides[position], workspace.probabilities[start:stop]


@compile_inline
def _sum_weighted_differences(
    values: Array, cell: int, stride: int, probabilities: Array, origin: Vector
) -> Vector:
    """Sum ``probability * (value - origin)`` over a player's states from 1, where state 0 is at ``cell``."""
    total = broadcast(0)
    for state in range(1, len(probabilities)):
        total += load_vector(probabilities, state, 0) * (
            load_vector(values, cell + state * stride, 0) - origin
        )
    return total


@compile_helper
def _transform_to_anova(workspace: _Workspace, position: int, n_cells: int) -> None:
    """Along one player, replace state 0 by the mean, and the others by their differences from state 0."""
    values, (stride, probabilities) = workspace.potentials, _get_player_layout(workspace, position)
    for start in range(0, n_cells, stride * len(probabilities)):
        for cell in range(start, start + stride):
            first = load_vector(values, cell, 0)
            store_vector(
                first + _sum_weighted_differences(values, cell, stride, probabilities, first), values, cell, 0
            )
            for state in range(1, len(probabilities)):
                store_vector(
                    load_vector(values, cell + state * stride, 0) - first, values, cell + state * stride, 0
                )


@compile_helper
def _transform_from_anova(workspace: _Workspace, position: int, n_cells: int) -> None:
    values, (stride, probabilities) = workspace.potentials, _get_player_layout(workspace, position)
    for start in range(0, n_cells, stride * len(probabilities)):
        for cell in range(start, start + stride):
            first = load_vector(values, cell, 0) - _sum_weighted_differences(
                values, cell, stride, probabilities, broadcast(0)
            )
            store_vector(first, values, cell, 0)
            for state in range(1, len(probabilities)):
                store_vector(
                    load_vector(values, cell + state * stride, 0) + first, values, cell + state * stride, 0
                )


@compile_helper
def _fill_marginals(workspace: _Workspace, position: int, n_cells: int, component_weights: Array) -> None:
    values, (stride, probabilities) = workspace.potentials, _get_player_layout(workspace, position)
    marginals, weights = workspace.marginals[position], load_vector(component_weights, 0)
    for start in range(0, n_cells, stride * len(probabilities)):
        for cell in range(start, start + stride):
            first = load_vector(values, cell, 0)
            mean = reduce_sum(
                (first + _sum_weighted_differences(values, cell, stride, probabilities, first)) * weights
            )
            for state in range(len(probabilities)):
                marginals[np.uint64(cell + state * stride)] = mean
