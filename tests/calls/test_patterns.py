"""Calls that applications make through wrappers, stores, queues and generated code."""


def test_a_known_wrapper_stands_for_the_function_that_it_is_given(check):
    check(
        {
            "parts.tsx": """
                import * as React from "react";
                import { observer } from "mobx-react";
                export const Knob = React.forwardRef<HTMLElement, {}>((props, ref) => <i />);
                Knob.displayName = "Knob";
                export const Dial = React.memo(React.forwardRef(() => <i />));
                export const Lamp = observer(function Lamp() { return <i />; });
                const Plain = () => <i />;
                export const Kept = React.memo(Plain);
                const Fader = React.forwardRef(
                  // a comment
                  function Fader() { return <i />; },
                );
                export { Fader as Root };
                """,
            "desk.tsx": """
                import { useCallback } from "react";
                import { Knob, Dial, Lamp, Kept } from "./parts";
                import * as Parts from "./parts";
                import { Knob as Foreign } from "some-kit";
                export function Desk() {
                  const reset = useCallback(() => {}, []);
                  reset();  // => Desk.reset
                  <Knob />;  // => Knob
                  <Dial />;  // => Dial
                  <Lamp />;  // => Lamp
                  <Kept />;  // => Kept Plain
                  <Parts.Root />;  // => Fader Fader.Fader
                  <Foreign />;  // => none
                  register(Knob);  // => &Knob
                }
                """,
        }
    )


def test_any_other_wrapper_possibly_runs_what_it_is_given(check):
    check(
        {
            "view.js": """
                import { connect, withTheme, subscribe } from "some-kit";
                function View() {}
                function make() { const made = () => {}; return made; }
                export const Themed = withTheme(View);
                export const Twice = withTheme(Themed);
                export const built = make();
                export default connect(null)(withTheme(View));
                export function watch() {
                  const stop = subscribe(View);
                  stop();  // => none
                }
                """,
            "page.js": """
                import Connected, { Themed, Twice, built } from "./view";
                Themed();  // => Themed ?View
                Twice();  // => Twice ?Themed ?View
                Connected();  // => ?View
                built();  // => built make.made
                """,
            "sums.py": """
                from functools import lru_cache, partial
                def total(rate): ...
                cached = lru_cache(8)(total)
                gross = partial(total, 2)
                def bill():
                    gross()  # => gross ?total
                    cached(1)  # => cached ?total
                """,
        }
    )


def test_a_function_as_a_property_or_an_export(check):
    links = check(
        {
            "routes.js": """
                const guard = require("guard");
                exports.remove = guard(async () => {});
                exports.table = {
                  list: guard(async () => {}),
                  names: rows.map((row) => row.name),
                };
                function Row() {}
                function Cell() {}
                exports.Grid = Object.assign(Row, { Cell });
                """,
            "app.js": """
                const { remove, table, Grid } = require("./routes");
                remove();  // => remove
                table.list();  // => list
                serve(table.list);  // => &list
                Grid();  // => Row
                Grid.Cell();  // => Cell
                """,
        }
    )
    assert not links.named("names")


def test_a_lazy_import_possibly_runs_what_it_loads(check):
    check(
        {
            "Map.tsx": "export default function Map() {}\nexport function Legend() {}\n",
            "page.tsx": """
                import { lazy } from "react";
                import dynamic from "next/dynamic";
                const Late = lazy(() => import("./Map"));
                const Key = lazy(() => import("./Map").then((all) => ({ default: all.Legend })));
                const Bare = dynamic(() => import("./Map").then((all) => all.Legend));
                <Late />;  // => Late ?Map
                <Key />;  // => Key ?Legend
                <Bare />;  // => Bare ?Legend
                """,
        }
    )


def test_a_function_from_a_context_or_a_store(check):
    check(
        {
            "state.jsx": """
                import { create } from "zustand";
                import { useCallback } from "react";
                export const useCart = create(() => ({ empty: () => {} }));
                export function Provider() {
                  const leave = useCallback(() => {}, []);
                  const hidden = () => {};
                  return <Session.Provider value={{ leave }} />;
                }
                """,
            "menu.jsx": """
                import { useContext } from "react";
                import { useCart } from "./state";
                export function Menu() {
                  const { leave, hidden } = useContext(Session);
                  const clear = useCart((cart) => cart.empty);
                  leave();  // => ?Provider.leave
                  hidden();  // => none
                  clear();  // => ?useCart.empty
                }
                """,
        }
    )


def test_queueing_a_task_possibly_runs_it(check):
    check(
        {
            "tasks.py": """
                from celery import shared_task
                @shared_task
                def ship(order): ...
                class Timer:
                    def delay(self): ...
                def close(order):
                    ship.apply_async((order,))  # => ?ship
                    ship.using(priority=1).enqueue(order)  # => ?ship
                    Timer().delay()  # => Timer Timer.delay
                    ship.cache_clear()  # => none
                """,
            "jobs.rb": """
                class Job < ActiveJob::Base
                  def perform; end
                end
                class ShipJob < Job; end
                class MailJob < ActiveJob::Base
                  def perform; end
                  def self.soon = perform_later  # => ?MailJob.perform
                end
                ShipJob.perform_later  # => ?Job.perform
                MailJob.set(wait: 5).perform_async  # => ?MailJob.perform
                """,
            "jobs.php": """
                <?php
                class Ship { use Dispatchable; function handle() {} }
                class Mail { use Dispatchable; function handle() {} }
                Ship::dispatch(1);  // => ?Ship.handle
                """,
        }
    )


def test_a_generated_accessor_is_its_field(check):
    check(
        {
            "Parcel.java": """
                import lombok.*;
                @Getter
                class Parcel {
                  private Label label;
                  @Setter private boolean fragile;
                  private static int count;
                  private int weight;
                  int getWeight() { return weight; }
                }
                class Label { void print() {} }
                """,
            "Plain.java": "class Plain { @Getter private int size; }\n",
            "Desk.java": """
                class Desk {
                  void send(Parcel parcel, Plain plain) {
                    parcel.getLabel().print();  // => Parcel.label Label.print
                    parcel.setFragile(!parcel.isFragile());  // => Parcel.fragile
                    parcel.getWeight();  // => Parcel.getWeight
                    parcel.getCount();  // => none
                    plain.getSize();  // => none
                    some.Queue.take(each -> each.getLabel());  // => ?Parcel.label
                  }
                }
                """,
        }
    )


def test_a_scope_is_called_by_its_short_name(check):
    check(
        {
            "Order.php": """
                <?php
                class Order extends Model {
                    function scopeOverdue($query) {}
                    function scoped() {}
                }
                Order::overdue();  // => ?Order.scopeOverdue
                Order::where('paid')->overdue();  // => ?Order.scopeOverdue
                function narrow(Builder $query) {
                    $query->overdue();  // => ?Order.scopeOverdue
                    $query->d();  // => none
                }
                """,
            "order.rb": """
                class Order < ApplicationRecord
                  scope :unpaid, -> { where(paid: false) }
                  scope :overdue, -> { unpaid.where(late: true) }  # => Order.unpaid
                end
                Order.overdue  # => Order.overdue
                Order.where(id: 1).overdue  # => ?Order.overdue
                """,
        }
    )


def test_a_method_in_an_extension_block(check):
    check(
        {
            "Boxes.cs": """
                public class Box { public void Open() {} }
                public static class Boxes {
                  extension(Box box) {
                    public void Shake(int times) {
                      box.Open();  // => Box.Open
                    }
                  }
                }
                class Desk {
                  void Check(Box box) {
                    box.Shake(2);  // => Boxes.Shake
                  }
                }
                """
        }
    )


def test_fixtures_that_are_asked_for_by_name(check):
    check(
        {
            "conftest.py": "import pytest\n@pytest.fixture\ndef shop(): ...\n",
            "test_shop.py": """
                import pytest
                @pytest.mark.usefixtures("shop", "tmp_path")  # => &shop
                def test_open(request):
                    request.getfixturevalue("shop")  # => &shop
                """,
        }
    )
