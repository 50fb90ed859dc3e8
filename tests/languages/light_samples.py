"""What each file in fixtures/light_languages defines and calls."""

from pathlib import Path
from typing import NamedTuple

FOLDER = Path(__file__).parents[2] / "fixtures" / "light_languages"


class Sample(NamedTuple):
    file_name: str
    # The kind, the qualified name and the lines of each.
    symbols: str
    # The line and the target of each. `?` marks a possible call.
    calls: str

    @property
    def text(self):
        return (FOLDER / self.file_name).read_text()


LIGHT_SAMPLES = {
    "clojure": Sample(
        "postage.clj",
        "variable base 2-2, function ->whole 3-3, function fee 5-6, class Priced 7-7, method "
        "Priced.price 7-7, class Parcel 8-10, method Parcel.price 10-10, test a-fee 11-11",
        "6 ->whole, 10 fee, 11 fee",
    ),
    "cmake": Sample(
        "CMakeLists.txt",
        "constant HEAVY 1-1, constant BASE 2-2, function add_fee 4-7, function whole 8-9, "
        "target postage 10-10",
        "5 ?BASE, 6 whole, 11 add_fee",
    ),
    "dart": Sample(
        "postage.dart",
        "constant base 1-1, function fee 4-7, function round 8-8, class Parcel 9-18, variable "
        "Parcel.grams 10-10, method Parcel.Parcel 11-11, method Parcel.empty 12-12, method "
        "Parcel.of 13-13, method Parcel.price 14-15, method Parcel.send 16-16, method "
        "Parcel.again 17-17, class Zone 19-19, constant Zone.home 19-19, class Priced 20-20, "
        "class Heavy 21-21, type Grams 22-22",
        "6 round, 13 ?Parcel.Parcel, 13 ?Parcel, 15 fee, 17 Parcel.empty, 17 ?Parcel.send",
    ),
    "dockerfile": Sample(
        "Dockerfile.dev",
        "constant VERSION 1-1, target build 3-5, constant build.FEE 4-4, target test 7-8",
        "3 VERSION, 7 build, 11 build",
    ),
    "elisp": Sample(
        "postage.el",
        "variable postage-base 1-1, variable postage-zone 2-2, function postage-fee 4-5, "
        "function postage-whole 6-6, function postage-send 7-7",
        "5 postage-whole, 7 postage-fee",
    ),
    "elixir": Sample(
        "postage.ex",
        "module Shop.Postage 1-11, function Shop.Postage.fee 4-8, function Shop.Postage.whole "
        "9-9, function Shop.Postage.free 10-10, module Shop.Till 12-17, function "
        "Shop.Till.total 13-13, test Shop.Till.adds up 14-16",
        "5 Shop.Postage.whole, 7 Shop.Postage.whole, 13 Shop.Postage.fee, 15 Shop.Till.total",
    ),
    "elm": Sample(
        "Postage.elm",
        "type Zone 3-3, type Grams 4-4, function send 5-5, function fee 7-9, function whole 10-10",
        "9 whole",
    ),
    "erlang": Sample(
        "postage.erl",
        "constant BASE 3-3, type parcel 4-4, type grams 5-5, function fee 8-10, function whole "
        "11-11",
        "9 BASE, 9 whole, 10 whole, 11 fee",
    ),
    "fish": Sample(
        "postage.fish",
        "function fee 3-5, function whole 6-8",
        "4 whole",
    ),
    "fortran": Sample(
        "postage.f90",
        "module postage 1-14, type postage.parcel 2-4, function postage.fee 7-9, function "
        "postage.send 10-13, function till 15-17",
        "11 postage.fee, 16 ?postage.send",
    ),
    "gdscript": Sample(
        "postage.gd",
        "type Postage 1-1, variable sent 2-2, constant BASE 3-3, variable total 4-4, type Zone "
        "5-5, function fee 7-9, function whole 10-11, class Parcel 12-14, method Parcel.weigh "
        "13-14",
        "9 ?whole, 9 ?Parcel.weigh",
    ),
    "gleam": Sample(
        "postage.gleam",
        "constant base 1-1, type Zone 2-2, type Grams 3-3, function fee 5-7, function whole 8-8",
        "6 whole",
    ),
    "graphql": Sample(
        "postage.graphql",
        "type Parcel 2-4, variable Parcel.fee 3-3, type Priced 5-5, variable Priced.fee 5-5, "
        "type Zone 6-6, constant Zone.HOME 6-6, type Order 7-7, variable Order.grams 7-7, type "
        "Item 8-8, type Grams 9-9, function paid 10-10, type Query 11-11, variable Query.parcel"
        " 11-11, function Fees 12-12, function Parcels 13-13",
        "2 Priced, 3 Zone, 8 Parcel, 11 Parcel, 12 Parcel, 13 Fees, 13 paid",
    ),
    "groovy": Sample(
        "Postage.groovy",
        "class Postage 1-9, method Postage.fee 4-7, method Postage.whole 8-8, class Priced "
        "10-10, function send 11-14, function track 15-15",
        "6 ?Postage.whole, 12 ?Postage.fee, 12 Postage, 13 ?track, 15 send",
    ),
    "haskell": Sample(
        "Postage.hs",
        "type Zone 3-3, type Grams 4-4, type Price 5-5, class Priced 6-7, method Priced.price "
        "7-7, impl Zone 8-9, method Zone.price 9-9, function fee 12-15, function whole 16-16, "
        "function base 17-17",
        "9 fee, 13 base, 14 whole",
    ),
    "julia": Sample(
        "postage.jl",
        "module Postage 1-15, constant Postage.BASE 2-2, function Postage.fee 4-6, function "
        "Postage.whole 7-7, type Postage.Parcel 8-10, type Postage.Priced 11-11, function "
        "Postage.logged 12-12, method Postage.Base.show 13-13, function Postage.price 14-14",
        "5 ?Postage.whole, 7 ?Postage.fee, 13 ?Postage.logged",
    ),
    "lua": Sample(
        "postage.lua",
        "constant M 1-1, function whole 2-2, method M.fee 4-7, method M.send 8-8, method "
        "M.track 9-9, variable hooks 10-10, function hooks.on_send 10-10",
        "6 whole, 8 ?M.track, 8 M.fee, 9 ?whole",
    ),
    "make": Sample(
        "Makefile",
        "constant FLAGS 1-1, function stamp 2-4, target all 7-8, target test 7-8, target "
        "postage.o 10-11, target %.d 12-13",
        "7 postage.o, 8 stamp, 10 all, 11 FLAGS",
    ),
    "nix": Sample(
        "postage.nix",
        "variable base 3-3, function whole 4-4, function fee 7-8, variable services.post.enable"
        " 9-9, variable zones 10-10",
        "8 ?whole",
    ),
    "objc": Sample(
        "Parcel.m",
        "constant BASE 2-2, function fee 4-4, impl Parcel 5-8, variable Parcel.grams 6-6, "
        "class Parcel 9-14, method Parcel.priceIn 10-12, method Parcel.send 13-13, class Priced"
        " 15-17, method Priced.price 16-16, type Zone 18-18",
        "11 fee, 13 ?Parcel.priceIn, 13 ?Parcel.send",
    ),
    "ocaml": Sample(
        "postage.ml",
        "type zone 1-1, type Lost 2-2, variable base 3-3, function whole 4-4, function fee 6-8,"
        " function free 9-9, module Parcel 10-12, function Parcel.price 11-11, type PRICED "
        "13-13, function weigh 14-14, class till 15-15, method till.total 15-15",
        "8 whole, 8 base, 11 fee, 15 ?Parcel.price",
    ),
    "perl": Sample(
        "Postage.pm",
        "module Shop.Postage 1-11, constant Shop.Postage.BASE 2-2, constant "
        "Shop.Postage.VERSION 3-3, function Shop.Postage.fee 6-9, function Shop.Postage.whole "
        "10-10, function Shop.Postage.send 11-11, module Other 12-12, function Other.a 12-12",
        "8 Shop.Postage.whole, 10 Shop.Postage.fee, 10 ?Shop.Postage.send, 11 Shop.Postage.fee,"
        " 11 Shop.Postage.whole",
    ),
    "powershell": Sample(
        "Postage.ps1",
        "function Get-Fee 3-6, function Get-Whole 7-7, class Parcel 8-11, variable "
        "Parcel.$Grams 9-9, method Parcel.Price 10-10, type Zone 12-12",
        "5 Get-Whole, 10 Get-Fee, 10 ?Parcel.Price",
    ),
    "prisma": Sample(
        "schema.prisma",
        "type Parcel 5-8, variable Parcel.id 6-6, variable Parcel.zone 7-7, type Zone 9-11",
        "7 Zone",
    ),
    "proto": Sample(
        "postage.proto",
        "type Parcel 3-8, variable Parcel.grams 4-4, variable Parcel.zone 5-5, variable "
        "Parcel.fees 6-6, variable Parcel.city 7-7, type Zone 9-9, constant Zone.HOME 9-9, "
        "class Postage 10-12, method Postage.Send 11-11",
        "5 Zone, 11 Parcel",
    ),
    "r": Sample(
        "postage.R",
        "variable base 1-1, function fee 3-6, function as.whole 7-7, class Parcel 8-8, method "
        "Parcel.send 8-8, function price 9-9, test a fee 10-10",
        "5 as.whole, 7 ?fee, 7 ?Parcel.send, 10 fee",
    ),
    "racket": Sample(
        "postage.rkt",
        "variable base 1-1, type parcel 2-2, function fee 4-6, function ->whole 7-7, function "
        "twice 8-8",
        "6 ->whole",
    ),
    "scala": Sample(
        "Postage.scala",
        "module Postage 3-11, variable Postage.base 4-4, function Postage.fee 6-9, function "
        "Postage.round 10-10, class Priced 12-12, method Priced.price 12-12, class Parcel "
        "13-16, method Parcel.price 14-14, method Parcel.twice 15-15, class Zone 17-17, "
        "constant Zone.Home 17-17, constant Zone.Abroad 17-17, type Grams 18-18, variable order"
        " 19-19",
        "8 Postage.round, 14 Postage.fee, 15 ?Priced.price, 15 Parcel, 15 ?Parcel.price",
    ),
    "scss": Sample(
        "postage.scss",
        "variable $base 1-1, function whole 2-2, function fee 4-6, rule .parcel 7-7",
        "5 whole, 7 fee",
    ),
    "solidity": Sample(
        "Postage.sol",
        "constant BASE 1-1, function whole 2-2, module Rates 3-3, function Rates.low 3-3, class"
        " Priced 4-4, method Priced.price 4-4, class Postage 5-19, type Postage.Parcel 6-6, "
        "type Postage.Zone 7-7, type Postage.Sent 8-8, type Postage.Lost 9-9, variable "
        "Postage.total 10-10, method Postage.paid 11-11, method Postage.constructor 12-12, "
        "method Postage.fee 14-17, method Postage.receive 18-18",
        "12 ?Postage.Lost, 12 Rates.low, 14 ?Postage.paid, 15 ?Postage.Sent, 16 whole",
    ),
    "starlark": Sample(
        "postage.bzl",
        "constant BASE 1-1, function _whole 2-3, function fee 5-7, target postage 8-8",
        "7 _whole, 8 fee",
    ),
    "terraform": Sample(
        "main.tf",
        "variable var.fee 2-4, variable local.total 6-6, resource aws_sqs_queue.parcels 8-11, "
        "resource data.aws_region.here 12-12, resource module.till 13-13, variable output.url "
        "14-14, resource provider.aws 15-15",
        "6 var.fee, 9 local.total, 10 data.aws_region.here, 13 aws_sqs_queue.parcels, 14 "
        "module.till",
    ),
    "thrift": Sample(
        "postage.thrift",
        "constant BASE 1-1, type Grams 2-2, type Zone 3-3, type Parcel 5-7, variable "
        "Parcel.grams 6-6, type Lost 8-8, type To 9-9, class Postage 10-12, method Postage.fee "
        "11-11",
        "6 Grams, 11 Parcel, 11 Lost",
    ),
    "vim": Sample(
        "postage.vim",
        "variable postage_base 1-1, function postage#fee 3-5, function whole 6-9, method "
        "Parcel.send 10-11, function Fee 12-12",
        "4 whole, 7 postage#fee, 8 ?Parcel.send",
    ),
    "zig": Sample(
        "postage.zig",
        "constant base 2-2, function fee 4-7, type Parcel 8-13, method Parcel.price 10-12, type"
        " Zone 14-14, test a price 15-17",
        "11 fee, 16 ?Parcel.price",
    ),
}
