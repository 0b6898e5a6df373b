//! Causes, tools and advice.

use minijinja::{Value, context};

use super::{Page, cell, words};
use crate::model::{Money, ToolCost, Usage};
use crate::render::human;
use crate::render::why::causes::{cause_words, tool_name};
use crate::render::why::{advice, no_advice};
use crate::report::{Advice, Why, largest_causes};

pub fn section(page: &Page, why: &Why) -> Value {
    let one = |advice: &Advice| {
        let advice::Words { title, body } = advice::words(advice);
        context! {
            title => words::sentence(&title),
            body => words::sentence(&body),
            saving => human::money(advice.saving),
            runs => advice.runs().map(|id| page.id_cell(id)).collect::<Value>(),
        }
    };
    context! {
        advice => why.advice.iter().take(page.most_rows).map(one).collect::<Value>(),
        no_advice => no_advice(why),
        ..tables(page, &why.usage, &why.tools, page.link_to("why.csv", &[]))
    }
}

/// `tools` are dearest first.
pub fn tables(page: &Page, usage: &Usage, tools: &[ToolCost], csv: Option<String>) -> Value {
    let share = |part: Money| cell::share(usage.cost.and_then(|whole| part.share_of(whole)));
    let cause = |(cause, cost)| {
        let (text, detail) = cause_words(cause);
        vec![context! { text, detail }, cell::strong(cell::money(Some(cost))), share(cost)]
    };
    let tool = |tool: &ToolCost| {
        let detail = format!("{} · {} tokens", human::counted(tool.uses, "use"), human::count(tool.tokens));
        let name = context! { text => words::name(&tool_name(&tool.name)), detail };
        vec![name, cell::strong(cell::money(usage.cost.and(Some(tool.cost)))), share(tool.cost)]
    };
    context! {
        own => usage.own_cost().map(human::money),
        causes => cell::table(&["<Cause", ">Cost", ">Share"], largest_causes(&usage.causes).into_iter().map(cause)),
        tools => context! {
            rest => page.left_out(tools.len(), "tool"),
            csv => csv.clone(),
            ..cell::table(&["<Tool", ">Cost", ">Share"], tools.iter().take(page.most_rows).map(tool))
        },
        csv,
    }
}
