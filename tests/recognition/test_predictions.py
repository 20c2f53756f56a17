"""Which columns are judged as predictions, and which are asked about."""

import numpy as np
import pytest

from reportgen import InputError
from reportgen.config.loading import load_config

RNG = np.random.default_rng(0)
ROWS = 80
X, OTHER = RNG.uniform(0, 1, (2, ROWS))
MEAN = 40 + 30 * X
STD = RNG.uniform(1, 3, ROWS)
Y = MEAN + STD * RNG.normal(size=ROWS)
RIVAL = MEAN + RNG.normal(size=ROWS)
VALUES = {
    **{"M": MEAN, "R": RIVAL, "S": STD, "V": STD**2, "X": X, "O": OTHER, "D": 5 + 0 * X},
    **{"L": MEAN - 1.3 * STD, "U": MEAN + 1.3 * STD, "LL": MEAN - 2 * STD, "UU": MEAN + 2 * STD},
    **{"BIASED": MEAN + 4, "ERROR": Y - MEAN, "MISS": abs(Y - MEAN), "FAR": 900 + 50 * OTHER},
    "LOG": np.log(MEAN),
}
TWO = "y_pred=M,y_std=S,y_pred_rf=R,y_std_rf=S"


def table(header, target="y"):
    """Columns from text such as "pred=M", in which M names the values."""
    pairs = (item.split("=") for item in header.split(","))
    return {target: Y, **{name: VALUES[values] for name, values in pairs}}


def quantiles(*pairs):
    return {"quantiles": dict(zip(pairs[::2], pairs[1::2], strict=True))}


def interval(lower, upper):
    return {"interval": {"lower": lower, "upper": upper, "level": 0.8}}


def normal(mean, std):
    return {"mean": mean, "std": std}


def point(mean):
    return {"mean": mean, "recalibrate": "conformal"}


@pytest.mark.parametrize(
    ("header", "options", "keys"),
    [
        ("mean=M,0.1=L,0.9=U", {}, quantiles(0.1, "0.1", 0.9, "0.9")),
        ("x=X,p10=L,p50=M,p90=U", {}, quantiles(0.1, "p10", 0.5, "p50", 0.9, "p90")),
        ("q025=L,q500=M,q975=U", {}, quantiles(0.025, "q025", 0.5, "q500", 0.975, "q975")),
        ("q025=L,q50=M,q975=U", {}, quantiles(0.025, "q025", 0.5, "q50", 0.975, "q975")),
        ("q005=L,q095=U", {}, quantiles(0.05, "q005", 0.95, "q095")),
        ("q0.5=L,q99.5=U", {}, quantiles(0.005, "q0.5", 0.995, "q99.5")),
        ("2.5%=L,97.5%=U", {}, quantiles(0.025, "2.5%", 0.975, "97.5%")),
        ("pred_q10=L,pred_q90=U", {}, quantiles(0.1, "pred_q10", 0.9, "pred_q90")),
        ("y_q0.050=L,y_q0.950=U", {}, quantiles(0.05, "y_q0.050", 0.95, "y_q0.950")),
        ("TFT_ql0.1=L,TFT_ql0.9=U", {}, quantiles(0.1, "TFT_ql0.1", 0.9, "TFT_ql0.9")),
        ("y_lo90=L,y_hi90=U", {"level": 0.9}, quantiles(0.05, "y_lo90", 0.95, "y_hi90")),
        (".mean=M,80%_lower=L,80%_upper=U", {}, quantiles(0.1, "80%_lower", 0.9, "80%_upper")),
        ("y 0.8 lower=L,y 0.8 upper=U", {}, quantiles(0.1, "y 0.8 lower", 0.9, "y 0.8 upper")),
        (
            "Point Forecast=M,Lo 80=L,Hi 80=U,Lo 95=LL,Hi 95=UU",
            {"mean": "Point Forecast"},
            quantiles(0.025, "Lo 95", 0.1, "Lo 80", 0.9, "Hi 80", 0.975, "Hi 95"),
        ),
        (TWO, {"mean": "y_pred_rf"}, normal("y_pred_rf", "y_std_rf")),
        (TWO, {"std": "y_std_rf"}, normal("y_pred_rf", "y_std_rf")),
        ("x=X,y_mean=M,y_std=S", {}, normal("y_mean", "y_std")),
        ("x=X,mu=M,sigma=S", {}, normal("mu", "sigma")),
        ("ypred=M,yStd=S", {}, normal("ypred", "yStd")),
        ("y_pred=M,y_var=V", {}, {"mean": "y_pred", "variance": "y_var"}),
        ("x=X,Conc=O,y_pred=M", {}, point("y_pred")),
        ("y_pred=M,error=ERROR,abs_error=MISS", {}, point("y_pred")),
        ("logP=M,logP_mve_stdev=S", {"mean": "logP"}, normal("logP", "logP_mve_stdev")),
        ("pred_1=M,pred_1_unc=V", {"std": "pred_1_unc"}, normal("pred_1", "pred_1_unc")),
        ("a=M,b=S", {"mean": "a", "std": "b", "samples": []}, normal("a", "b")),
        ("a=L,b=U", {"lower": "a", "upper": "b", "level": 0.8}, interval("a", "b")),
        ("fit=M,lwr=L,upr=U", {"level": 0.8}, interval("lwr", "upr")),
        (
            "trend=R,trend_lower=L,trend_upper=U,yhat_lower=LL,yhat_upper=UU,yhat=M",
            {"level": 0.8},
            interval("yhat_lower", "yhat_upper"),
        ),
        (
            "mean=M,mean_se=S,mean_ci_lower=L,mean_ci_upper=U,obs_ci_lower=LL,obs_ci_upper=UU",
            {"level": 0.8},
            interval("obs_ci_lower", "obs_ci_upper"),
        ),
        (
            "mu=M,sigma=S,df=D",
            {},
            {"distribution": {"family": "t", "df": "df", "loc": "mu", "scale": "sigma"}},
        ),
        (
            "pred=M,pm=S",
            {"half_width": "pm", "level": 0.8},
            {"mean": "pred", "interval": {"half_width": "pm", "level": 0.8}},
        ),
        ("member_1=L,member_2=R,member_3=U", {}, {"samples": [f"member_{n}" for n in "123"]}),
    ],
)
def test_layouts(suggest, header, options, keys):
    config = suggest(table(header), **options)
    assert list(config["models"].values()) == [{"kind": "predictions", **keys}]
    load_config(config)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("gp_mean=M,gp_std=S,rf_mean=R,rf_std=S", ["gp", "rf"]),
        ("ours_mean=M,ours_sd=S,theirs_mean=R,theirs_sd=S", ["ours", "theirs"]),
        (TWO, ["predictions", "rf"]),
        ("pred_old=M,pred_new=R", ["old", "new"]),
        ("ETS=M,ETS-lo-90=L,ETS-hi-90=U,TimeGPT-q-10=L,TimeGPT-q-90=U", ["ETS", "TimeGPT"]),
        ("unique_id=D,ds=X,cutoff=D,Theta=M,Croston=BIASED", ["Theta", "Croston"]),
    ],
)
def test_each_model_is_found(suggest, header, names):
    assert list(suggest(table(header))["models"]) == names


@pytest.mark.parametrize(
    ("header", "options", "words"),
    [
        ("yhat=M,yhat_lower=L,yhat_upper=U", {}, "--level"),
        ("yhat_lower=L,yhat_upper=U", {"level": 90}, "write 0.9"),
        ("mean=M,mean_ci_lower=L,mean_ci_upper=U", {"level": 0.9}, "obs_ci_lower"),
        ("pred=M,y_unc=S", {}, "--variance y_unc or --std y_unc"),
        ("pred=M,plusminus=S", {}, "--half-width plusminus and its --level"),
        ("m=M,spread=S", {"mean": "m"}, "--std spread"),
        ("y_pred=M,y_std=S,other=R", {"mean": "other"}, "--std y_std"),
        ("y_pred=M,ci_low=L,ci_high=U", {}, "--lower ci_low --upper ci_high"),
        ("y_pred=M,unten=L,oben=U", {}, "--lower unten --upper oben"),
        ("x=X,bas=L,haut=U", {}, "--lower bas --upper haut"),
        ("x=X,Schätzung=M", {}, "--mean 'Schätzung'.*--features x"),
        ("x=X,logD=BIASED,logD_stdev=S", {}, "--mean logD with .*--std logD_stdev"),
        ("loc=M,scale=S", {}, "--std scale, or else --distribution family=laplace"),
        ("x=X,jan_mean=M,jan_std=S", {}, "jan_mean and jan_std may hold predictions"),
        ("y_pred=M,y_pred_dn=L,y_pred_up=U", {}, "--lower y_pred_dn --upper y_pred_up"),
        ("pred=M,lower_0.1=L,upper_0.1=U", {}, "--lower lower_0.1 --upper upper_0.1"),
        ("pred=M,upper=U", {}, "--quantiles 0.9=upper"),
        ("P10=U,P90=L", {}, "--quantiles 0.9=P10,0.1=P90"),
        ("x=X,mu=LOG,sigma=O", {}, "family=lognormal,mu=mu,sigma=sigma"),
        ("mu=M,sigma=S,skew=O", {}, "family=skewnorm,a=skew,loc=mu,scale=sigma"),
        (",".join(f"pred_{at}=R" for at in range(6)), {}, "--samples pred_0,pred_1"),
        ("x=X,forecast=FAR", {}, "--mean forecast"),
        ("x=X", {"level": 0.9}, "no interval"),
        ("lower_80=L,upper_80=U", {"level": 0.9}, "no interval of that level"),
        ("a=M,b=S", {"std": "b"}, "--mean"),
        ("a=L,b=U", {"lower": "a"}, "--upper"),
        ("a=L,b=U", {"decimal": ";"}, "--decimal"),
        ("x=X", {"by": "x"}, "--mean"),
        ("output_type=X,output_type_id=X,value=M", {}, "--truth"),
    ],
)
def test_what_a_file_cannot_tell_is_asked(suggest, header, options, words):
    with pytest.raises(InputError, match=words):
        suggest(table(header), **options)


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("x=X,mu=O,sigma=S", {}),
        ("x=X,jan_mean=FAR,jan_std=S", {}),
        ("x=X,wind_forecast=FAR", {}),
        ("x=X,p10=O,p90=S", {}),
        ("Temp=M,x=O", {}),
        ("x=X,jan_mean=M,jan_std=S", {"features": ["x"]}),
        ("x=X,y_pred=M", {"features": ["x", "y_pred"]}),
    ],
)
def test_inputs_are_not_taken_for_predictions(suggest, header, options):
    config = suggest(table(header), **options)
    assert config["models"] == {"gp": {"kind": "gp"}}
    assert "reportgen fitted a Gaussian process" in config["notes"]


def test_answers_to_a_survey_are_no_quantiles(suggest):
    answers = np.random.default_rng(1).integers(1, 6, (60, ROWS))
    columns = {f"Q{at + 1}": one for at, one in enumerate(answers)}
    assert list(suggest({"y": answers.mean(axis=0) + X / 9, **columns})["models"]) == ["gp"]


@pytest.mark.parametrize("name", ["draw", "Sample ", "Messung "])
def test_replicates_of_the_target_are_asked_about(checked, name):
    replicates = MEAN + np.random.default_rng(2).normal(size=(3, ROWS))
    columns = {f"{name}{at + 1}": one for at, one in enumerate(replicates)}
    with pytest.raises(InputError, match="--features x"):
        checked({"x": X, "y": replicates.mean(axis=0).round(2), **columns})


@pytest.mark.parametrize("options", [{"std": "s.d."}, {"std": "s.d.", "mean": "0"}])
def test_errors_are_judged_about_zero(checked, options):
    dataset = checked({"Residual": Y - MEAN, "s.d.": STD}, "Residual", **options)
    assert not dataset.given["predictions"].forecast.mean.any()


def test_error_bars_written_as_text_are_not_passed_over(suggest):
    text = [f"N({mean:.1f}, {std**2:.2f})" for mean, std in zip(MEAN, STD, strict=True)]
    with pytest.raises(InputError, match=r"'dist'.*error bar"):
        suggest({"y": Y, "dist": text, "pred": MEAN})


def test_intervals_of_our_own_are_declared(suggest):
    assert "reportgen made intervals" in suggest(table("y_pred=M"))["notes"]


def test_each_target_gets_its_own_predictions(suggest):
    columns = {"Yield": Y, "Yield_pred": MEAN, "Yield_sd": STD}
    columns |= {"Cost": Y + 1, "Cost_pred": MEAN + 1, "Cost_sd": STD}
    config = suggest(columns, ["Yield", "Cost"])
    found = [(model["target"], model["mean"], model["std"]) for model in config["models"].values()]
    assert found == [("Yield", "Yield_pred", "Yield_sd"), ("Cost", "Cost_pred", "Cost_sd")]
    assert [model["mean"] for model in suggest(columns, "Cost")["models"].values()] == ["Cost_pred"]


@pytest.mark.parametrize(("rows", "kind"), [(5000, "gp"), (5001, "quantile")])
def test_a_file_without_predictions_gets_a_model(suggest, rows, kind):
    values = np.random.default_rng(0).uniform(size=(4, rows))
    config = suggest(dict(zip(["y", "p1", "p2", "y_std"], values, strict=True)))
    assert list(config["models"].values()) == [{"kind": kind}]
    assert config["datasets"]["lab"]["noise"] == {"std": "y_std"}


def test_a_long_and_wide_file_gets_a_penalised_model(suggest):
    values = np.random.default_rng(0).integers(9, size=(160, 1001))
    config = suggest({f"bit{at}": one for at, one in enumerate(values)}, "bit0")
    assert config["models"]["ridge"]["class"].endswith("BayesianRidge")
    load_config(config)


def test_limits_count_as_rows_in_choosing_a_model(suggest):
    x, y = np.random.default_rng(0).uniform(size=(2, 5200))
    config = suggest({"x": x, "y": np.where(y < 0.1, "<0.1", y.round(4).astype(str))})
    assert list(config["models"]) == ["linear"]
